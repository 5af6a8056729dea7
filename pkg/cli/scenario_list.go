package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/check"
)

func (a *app) scenarioListCommand() *cobra.Command {
	options := &scenarioOptions{}
	cmd := &cobra.Command{
		Use:               "list [OPTIONS]",
		Aliases:           []string{"ls"},
		Short:             "List the scenarios of this checkout",
		Args:              between(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.withChecker(options, func(_ context.Context, checker *check.Checker, _ []string) error {
			layout, err := checker.Layout()
			if err != nil {
				return err
			}
			return printRows(a.Out(), options.format, layout.List(), []string{"SCENARIO", "ARMS", "ASSERTS", "COVERS"}, scenarioRow)
		}),
	}
	addFormatFlag(cmd, &options.format, formatTable)
	return cmd
}

func scenarioRow(s check.Listing) []string {
	asserts := "no"
	if s.HasAssertions {
		asserts = "yes"
	}
	return []string{s.Target, strings.Join(s.Arms, ", "), asserts, strings.Join(s.Covers, ", ")}
}
