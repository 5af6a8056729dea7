package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/launcher"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
)

func (a *app) agentCommand() *cobra.Command {
	choice := &launcher.Choice{}
	cmd := a.interactiveCommand("agent", "a coding agent", choice)
	addAgentFlag(cmd, choice)
	return cmd
}

func (a *app) claudeCommand() *cobra.Command {
	return a.interactiveCommand("claude", "Claude Code", &launcher.Choice{Name: "claude"})
}

func (a *app) interactiveCommand(name, what string, choice *launcher.Choice) *cobra.Command {
	var request start.Request
	cmd := &cobra.Command{
		Use:   name + " [OPTIONS] BRANCH [-- ARG...]",
		Short: "Open " + what + " in a branch's sandbox, with permission prompts off",
		Long: "Open " + what + ` in a branch's sandbox, with permission prompts off.

The sandbox is started if needed, and stays up afterwards. --build also installs the agent anew.`,
		Args:              between(1, unlimited),
		ValidArgsFunction: complete(branches, nil),
		RunE: a.withOperations(func(ctx context.Context, ops *operations, args []string) error {
			agents := ops.launcher()
			chosen, err := agents.Choose(*choice, 0)
			if err != nil {
				return err
			}
			request.Branch, request.Engine = args[0], ops.engines.Current()
			session, err := agents.Start(ctx, chosen, request)
			if err != nil {
				return err
			}
			defer session.Link.Close()
			agentErr, err := session.Interact(ctx, a.process(args[1:]))
			return cmp.Or(childExit(agentErr), err)
		}),
	}
	addStartFlags(cmd, &request)
	addModelFlag(cmd, choice)
	return cmd
}

func addAgentFlag(cmd *cobra.Command, choice *launcher.Choice) {
	choiceFlag(cmd, &choice.Name, "agent", "Agent to use", agent.Names()...)
}

func addModelFlag(cmd *cobra.Command, choice *launcher.Choice) {
	cmd.Flags().StringVar(&choice.Model, "model", "", "Model, as the agent names it")
}
