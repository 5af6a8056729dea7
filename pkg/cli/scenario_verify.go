package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/check"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/scenario"
)

func (a *app) scenarioVerifyCommand() *cobra.Command {
	options := &scenarioOptions{}
	cmd := &cobra.Command{
		Use:               "verify [OPTIONS] TARGET",
		Short:             "Score a provisioned scenario as it stands",
		Args:              between(1, 1),
		ValidArgsFunction: complete(scenarios, nil),
		RunE: a.withChecker(options, func(ctx context.Context, checker *check.Checker, args []string) error {
			return a.scoreArm(checker, options, args[0], func(s scenario.Scenario, arm scenario.Arm) (scenario.Verdict, error) {
				return checker.Runner.Verify(ctx, s, arm)
			})
		}),
	}
	cmd.Flags().BoolVar(&options.strict, "strict", false, strictHelp)
	options.addVerdictFlags(cmd)
	return cmd
}
