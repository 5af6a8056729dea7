package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/check"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

func (a *app) scenarioCoverageCommand() *cobra.Command {
	options := &scenarioOptions{}
	cmd := &cobra.Command{
		Use:               "coverage [OPTIONS]",
		Short:             "Say of each watched item whether a scenario asserts it",
		Args:              between(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.withChecker(options, func(ctx context.Context, checker *check.Checker, _ []string) error {
			layout, err := checker.Layout()
			if err != nil {
				return err
			}
			entries, err := layout.Coverage(ctx)
			if err != nil {
				return err
			}
			header := []string{"ITEM", "VERDICT", "SCENARIOS OR REASON"}
			err = printRows(a.Out(), options.format, entries, header, func(entry check.Entry) []string {
				return []string{entry.Item, string(entry.Status), cmp.Or(entry.Reason, strings.Join(entry.Scenarios, ", "))}
			})
			open := slices.DeleteFunc(entries, func(entry check.Entry) bool { return entry.Status != check.NeedsAssertion })
			if options.strict && len(open) > 0 {
				return fmt.Errorf("%s should be asserted; write scenarios with an `expect`, or exempt them with a reason",
					text.Count(len(open), "item"))
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&options.strict, "strict", false, "Fail if any item should be asserted")
	addFormatFlag(cmd, &options.format, formatTable)
	return cmd
}
