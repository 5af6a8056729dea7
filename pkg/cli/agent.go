package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/launcher"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/supervisor"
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
	var detach bool
	var keys detachKeys
	cmd := &cobra.Command{
		Use:   name + " [OPTIONS] [BRANCH] [-- ARG...]",
		Short: "Open " + what + " in a sandbox, with permission prompts off",
		Long: "Open " + what + ` in a branch's sandbox, with permission prompts off.

The sandbox is started if needed, and stays up afterwards. --build also installs the agent anew.
Ctrl-\ leaves the agent working, and so does closing the terminal; attach returns to it.`,
		Args:              between(1, unlimited),
		ValidArgsFunction: complete(branches, nil),
	}
	cmd.RunE = a.withOperations(func(ctx context.Context, ops *operations, args []string) error {
		request.Branch, request.Engine = args[0], ops.engines.Current()
		job := supervisor.Job{Agent: *choice, Start: request, Interactive: &supervisor.Interactive{
			Args: args[1:], Env: terminalVariables(), Detached: detach,
		}}
		job.Interactive.Height, job.Interactive.Width = a.Out().GetTtySize()
		switch {
		case detach:
			return a.detach(ctx, cmd, ops, job, formatText)
		case !a.terminal():
			return a.interactThroughStreams(ctx, ops, job)
		}
		launched, err := a.launch(ctx, cmd, ops, job, formatText)
		if err != nil || launched.Exit != nil {
			return err
		}
		record, err := ops.guard.Store.Find(launched.Records[0])
		if err != nil {
			return err
		}
		return a.viewAgent(ctx, record, keys)
	})
	addDetachFlag(cmd, &detach)
	addDetachKeysFlag(cmd, &keys)
	addStartFlags(cmd, &request)
	addModelFlag(cmd, choice)
	return cmd
}

// interactThroughStreams is for a script, whose agent has no screen and ends with this process.
func (a *app) interactThroughStreams(ctx context.Context, ops *operations, job supervisor.Job) error {
	s, err := ops.supervisor()
	if err != nil {
		return err
	}
	agentErr, err := s.InteractThrough(ctx, job, a.process(job.Interactive.Args))
	return cmp.Or(childExit(agentErr), err)
}

func addAgentFlag(cmd *cobra.Command, choice *launcher.Choice) {
	choiceFlag(cmd, &choice.Name, "agent", "Agent to use", agent.Names()...)
}

func addModelFlag(cmd *cobra.Command, choice *launcher.Choice) {
	cmd.Flags().StringVar(&choice.Model, "model", "", "Model, as the agent names it")
}
