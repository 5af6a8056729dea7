package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandbox"
)

func (a *app) agentCommand() *cobra.Command {
	options := &agent.Options{}
	cmd := a.interactiveCommand("agent", "a coding agent", options)
	addAgentFlag(cmd, options)
	return cmd
}

func (a *app) claudeCommand() *cobra.Command {
	return a.interactiveCommand("claude", "Claude Code", &agent.Options{Name: "claude"})
}

func (a *app) interactiveCommand(name, what string, options *agent.Options) *cobra.Command {
	cmd := &cobra.Command{
		Use:   name + " [OPTIONS] BRANCH [-- ARG...]",
		Short: "Open " + what + " in a branch's sandbox, with permission prompts off",
		Long: "Open " + what + ` in a branch's sandbox, with permission prompts off.

The sandbox is started if needed, and stays up afterwards. --build also installs the agent anew.`,
		Args:              between(1, unlimited),
		ValidArgsFunction: complete(branches, nil),
		RunE: a.withManager(func(ctx context.Context, m *sandbox.Manager, args []string) error {
			chosen, err := options.Choose(m, agent.Task{})
			if err != nil {
				return err
			}
			session, err := chosen.Start(ctx, m, args[0], options.Start)
			if err != nil {
				return err
			}
			defer session.Close()
			return childExit(session.Interact(ctx, a.process(args[1:])))
		}),
	}
	addManagerStartFlags(cmd, &options.Start)
	addModelFlag(cmd, options)
	return cmd
}

func addAgentFlag(cmd *cobra.Command, options *agent.Options) {
	choiceFlag(cmd, &options.Name, "agent", "Agent to use", agent.Names()...)
}

func addModelFlag(cmd *cobra.Command, options *agent.Options) {
	cmd.Flags().StringVar(&options.Model, "model", "", "Model, as the agent names it")
}
