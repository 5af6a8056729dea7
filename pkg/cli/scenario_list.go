package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/scenario"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/ui"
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

func (a *app) scenarioCoverageCommand() *cobra.Command {
	options := newScenarioOptions()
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
			err = printRows(a, options.format, census, []string{"ITEM", "VERDICT", "SCENARIOS OR REASON"}, func(entry scenario.Entry) []string {
				return []string{entry.Item, string(entry.Standing), cmp.Or(entry.Reason, strings.Join(entry.Scenarios, ", "))}
			})
			open := slices.DeleteFunc(census, func(entry scenario.Entry) bool { return entry.Standing != scenario.NeedsAsserted })
			if options.strict && len(open) > 0 {
				return fmt.Errorf("%s should be asserted; write scenarios with an `expect`, or exempt them with a reason", ui.Count(len(open), "item"))
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&options.strict, "strict", false, "Fail if any item should be asserted")
	options.addFormat(cmd)
	return cmd
}

// printRows writes values as a table, or as one JSON object a line.
func printRows[T any](a *app, format string, values []T, header []string, row func(T) []string) (err error) {
	rows := [][]string{header}
	for _, value := range values {
		if rows = append(rows, row(value)); format == "json" {
			err = errors.Join(err, printJSON(a.Out(), value))
		}
	}
	if format != "json" {
		_, err = fmt.Fprint(a.Out(), ui.Table(rows))
	}
	return err
}
