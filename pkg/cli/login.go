package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/launcher"
)

func (a *app) loginCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "login [AGENT] [-- ARG...]",
		Short: "Log an agent in, once for all sandboxes",
		Long: `Log an agent in, once for all sandboxes.

It runs the agent's own login, with any ARG, and keeps the credentials in a volume.
A browser's return to localhost reaches that login.`,
		Args:              firstNames("agent", agent.Names()),
		ValidArgsFunction: cobra.FixedCompletions(agent.Names(), cobra.ShellCompDirectiveNoFileComp),
		RunE: func(cmd *cobra.Command, args []string) error {
			name := ""
			if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
				name, args = args[0], args[1:]
			}
			return interruptible(cmd.Context(), func(ctx context.Context) error { return a.login(ctx, name, args) })
		},
	}
}

func (a *app) login(ctx context.Context, name string, args []string) error {
	user, err := config.LoadUser()
	if err != nil {
		return err
	}
	cfg := config.Config{}.WithDefaults(user)
	ops, err := a.operations(ctx)
	if err == nil { // logging in needs no repository
		if cfg, err = ops.trust.Config(); err != nil {
			return err
		}
	}
	chosen, err := agent.Choose(cfg.Agent, name, "")
	if err != nil {
		return err
	}
	e, err := ops.engines.Connect(ctx, ops.engines.Current())
	if err != nil {
		return err
	}
	return childExit(launcher.Login(ctx, e, ops.events, chosen, cfg, a.process(args)))
}
