package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/check"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/scenario"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

const strictHelp = "Fail when nothing was asserted"

func (a *app) scenarioRunCommand() *cobra.Command {
	options := &scenarioOptions{}
	var all bool
	var maxCost float64
	cmd := &cobra.Command{
		Use:               "run [OPTIONS] (TARGET | --all)",
		Short:             "Run one arm in a throwaway sandbox made from this checkout, and score it",
		Args:              between(0, 1),
		ValidArgsFunction: complete(scenarios, nil),
		PreRunE: func(cmd *cobra.Command, args []string) error {
			if all == (len(args) == 1) || all && options.arm != "" || !all && maxCost != 0 || maxCost < 0 {
				return usage(cmd, "pass either a scenario, with any --arm, or --all, with any --max-cost")
			}
			return nil
		},
		RunE: a.withChecker(options, func(ctx context.Context, checker *check.Checker, args []string) error {
			if !all {
				return a.scoreArm(checker, options, args[0], func(s scenario.Scenario, arm scenario.Arm) (scenario.Verdict, error) {
					return checker.Runner.Run(ctx, s, arm, 0)
				})
			}
			if err := checker.NeedNative(); err != nil {
				return err
			}
			var failures error
			err := checker.Runner.Sweep(ctx, maxCost, func(verdict scenario.Verdict) {
				// A sweep goes past a gate, unless it is strict.
				if err := a.printVerdict(verdict, options); verdict.State != scenario.Skipped || options.strict {
					failures = errors.Join(failures, err)
				}
			})
			return errors.Join(err, failures)
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "Run every arm of every scenario")
	cmd.Flags().Float64Var(&maxCost, "max-cost", 0, "With --all, skip the agent's arms after this many US dollars")
	cmd.Flags().BoolVar(&options.strict, "strict", false, strictHelp)
	options.addVerdictFlags(cmd)
	options.addRunFlags(cmd)
	return cmd
}

func (a *app) scoreArm(
	checker *check.Checker, options *scenarioOptions, target string,
	score func(scenario.Scenario, scenario.Arm) (scenario.Verdict, error),
) error {
	found, err := findScenario(checker, target)
	if err != nil {
		return err
	}
	arm, err := found.Arm(options.arm)
	if err != nil {
		return err
	}
	verdict, err := score(found, arm)
	if err != nil {
		return err
	}
	return a.printVerdict(verdict, options)
}

// printVerdict returns an error for a verdict that must not exit with 0.
func (a *app) printVerdict(verdict scenario.Verdict, options *scenarioOptions) (err error) {
	if options.format == formatJSON {
		err = printJSON(a.Out(), verdict)
	} else {
		_, err = fmt.Fprintln(a.Out(), text.Printable(verdict.String()))
	}
	switch {
	case verdict.State == scenario.Fail:
		return fmt.Errorf("scenario %q failed", verdict.Target)
	case verdict.State == scenario.Skipped:
		return fmt.Errorf("scenario %q was not run, because of the gate %s; %s",
			verdict.Target, verdict.Gate, verdict.Gate.Remedy())
	case verdict.State == scenario.Unchecked && options.strict:
		return fmt.Errorf("scenario %q asserted nothing; give it an `expect`", verdict.Target)
	}
	return err
}
