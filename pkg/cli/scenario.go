package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/check"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/launcher"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/scenario"
)

func (a *app) scenarioCommand() *cobra.Command {
	return group("scenario", "List, provision, run and score scenarios",
		a.scenarioListCommand(), a.scenarioCoverageCommand(), a.scenarioProvisionCommand(),
		a.scenarioRunCommand(), a.scenarioVerifyCommand())
}

const defaultArmTimeout = 15 * time.Minute

// scenarioOptions are the flags that check and the scenario commands share.
type scenarioOptions struct {
	format  format
	arm     string
	strict  bool
	agent   launcher.Choice
	timeout time.Duration
}

// addVerdictFlags is for the commands that score an arm.
func (o *scenarioOptions) addVerdictFlags(cmd *cobra.Command) {
	addFormatFlag(cmd, &o.format, formatText)
	cmd.Flags().StringVar(&o.arm, "arm", "", "Arm of a scenario that has several")
}

// addRunFlags is for the commands that run an arm.
func (o *scenarioOptions) addRunFlags(cmd *cobra.Command) {
	addAgentFlag(cmd, &o.agent)
	addModelFlag(cmd, &o.agent)
	cmd.Flags().DurationVar(&o.timeout, "timeout", defaultArmTimeout, "Fail an arm that takes longer")
}

// withChecker adapts a command that works on the scenarios of the checkout that holds the working folder.
func (a *app) withChecker(
	o *scenarioOptions, work func(context.Context, *check.Checker, []string) error,
) func(*cobra.Command, []string) error {
	command := a.withOperations(func(ctx context.Context, ops *operations, args []string) error {
		checker, err := ops.checker(ctx, o.agent, o.timeout)
		if err != nil {
			return err
		}
		return work(ctx, checker, args)
	})
	return func(cmd *cobra.Command, args []string) error {
		if o.timeout < 0 {
			return usage(cmd, "--timeout must be 0, for no limit, or more")
		}
		return command(cmd, args)
	}
}

func findScenario(checker *check.Checker, target string) (scenario.Scenario, error) {
	if err := checker.NeedNative(); err != nil {
		return scenario.Scenario{}, err
	}
	return scenario.Find(checker.Checkout.Root, target)
}
