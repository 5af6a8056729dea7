package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/scenario"
)

func (a *app) scenarioListCommand() *cobra.Command {
	options := newScenarioOptions()
	cmd := &cobra.Command{
		Use:               "list [OPTIONS]",
		Aliases:           []string{"ls"},
		Short:             "List the scenarios of this checkout",
		Args:              between(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.withRunner(options, func(_ context.Context, runner *scenario.Runner, _ []string) error {
			layout, err := runner.Layout()
			if err != nil {
				return err
			}
			return printRows(a, options.format, layout.List(), []string{"SCENARIO", "ARMS", "ASSERTS", "COVERS"}, func(s scenario.Listing) []string {
				return []string{s.Target, strings.Join(s.Arms, ", "), map[bool]string{true: "yes", false: "no"}[s.Armed], strings.Join(s.Covers, ", ")}
			})
		}),
	}
	options.addFormat(cmd)
	return cmd
}
