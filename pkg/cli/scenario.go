package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandbox"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/scenario"
)

func (a *app) scenarioCommand() *cobra.Command {
	return group("scenario", "List, provision, run and score scenarios",
		a.scenarioListCommand(), a.scenarioCoverageCommand(), a.scenarioProvisionCommand(), a.scenarioRunCommand(), a.scenarioVerifyCommand())
}

// scenarioOptions are the flags that check and the scenario commands share.
type scenarioOptions struct {
	format  format
	arm     string
	strict  bool
	agent   agent.Options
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
	cmd.Flags().DurationVar(&o.timeout, "timeout", 15*time.Minute, "Fail an arm that takes longer")
}

func (a *app) withRunner(o *scenarioOptions, run func(context.Context, *scenario.Runner, []string) error) func(*cobra.Command, []string) error {
	withManager := a.withManager(func(ctx context.Context, m *sandbox.Manager, args []string) error {
		runner, err := scenario.NewRunner(ctx, m, o.agent, o.timeout)
		if err != nil {
			return err
		}
		return run(ctx, runner, args)
	})
	return func(cmd *cobra.Command, args []string) error {
		if o.timeout < 0 {
			return usage(cmd, "--timeout must be 0, for no limit, or more")
		}
		return withManager(cmd, args)
	}
}

func findScenario(runner *scenario.Runner, target string) (scenario.Scenario, error) {
	if err := runner.NeedNative(); err != nil {
		return scenario.Scenario{}, err
	}
	return scenario.Find(runner.Checkout.Root, target)
}
