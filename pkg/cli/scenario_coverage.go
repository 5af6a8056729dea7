package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/scenario"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

func (a *app) scenarioCoverageCommand() *cobra.Command {
	options := &scenarioOptions{}
	cmd := &cobra.Command{
		Use:               "coverage [OPTIONS]",
		Short:             "Say of each watched item whether a scenario asserts it",
		Args:              between(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.withRunner(options, func(ctx context.Context, runner *scenario.Runner, _ []string) error {
			layout, err := runner.Layout()
			if err != nil {
				return err
			}
			census, err := layout.Census(ctx)
			if err != nil {
				return err
			}
			err = printRows(a.Out(), options.format, census, []string{"ITEM", "VERDICT", "SCENARIOS OR REASON"}, func(entry scenario.Entry) []string {
				return []string{entry.Item, string(entry.Standing), cmp.Or(entry.Reason, strings.Join(entry.Scenarios, ", "))}
			})
			open := slices.DeleteFunc(census, func(entry scenario.Entry) bool { return entry.Standing != scenario.NeedsAsserted })
			if options.strict && len(open) > 0 {
				return fmt.Errorf("%s should be asserted; write scenarios with an `expect`, or exempt them with a reason", text.Count(len(open), "item"))
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&options.strict, "strict", false, "Fail if any item should be asserted")
	addFormatFlag(cmd, &options.format, formatTable)
	return cmd
}
