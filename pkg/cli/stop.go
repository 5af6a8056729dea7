package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

func (a *app) stopCommand() *cobra.Command {
	var all, agentOnly, onSwarm, yes bool
	cmd := &cobra.Command{
		Use:   "stop [OPTIONS] [BRANCH... | --all]",
		Short: "Stop a sandbox, and keep its data, worktree and ports",
		Long: `Remove a sandbox's containers, and keep its data, worktree and ports.

An agent at work is ended first, and its work synced. On a terminal, stop asks before it does that.`,
		Args: func(cmd *cobra.Command, args []string) error {
			if all {
				return between(0, 0)(cmd, args)
			}
			return between(1, unlimited)(cmd, args)
		},
		ValidArgsFunction: complete(sandboxes),
		RunE: a.withOperations(func(ctx context.Context, ops *operations, branches []string) error {
			if onSwarm {
				return a.cancelOnSwarm(ctx, ops, branches)
			}
			if agentOnly {
				return a.stopAgents(ctx, ops, branches)
			}
			if all {
				if err := ops.remover.StopQueued(ctx, yes); err != nil {
					return err
				}
				records, err := ops.states.All(ctx)
				if err != nil {
					return err
				}
				for _, record := range records {
					branches = append(branches, record.Branch)
				}
			}
			return forEach(ctx, branches, func(branch string) error {
				link, err := ops.open(ctx, branch)
				if err != nil {
					return err
				}
				defer link.Close()
				return a.stop(ctx, ops, link, yes)
			})
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "Stop every sandbox of this repository")
	cmd.Flags().BoolVar(&agentOnly, "agent", false, "End only the agents and sync their work; the services stay up")
	cmd.Flags().BoolVar(&onSwarm, "swarm", false, "Cancel issues' jobs on the current context's Swarm, and remove their secret")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "End agents and shells without asking")
	return cmd
}

// stopAgents takes no branches for all.
func (a *app) stopAgents(ctx context.Context, ops *operations, branches []string) (err error) {
	if len(branches) == 0 {
		if branches, err = ops.remover.StopAllAgents(ctx); len(branches) == 0 && err == nil {
			ops.events.Say("No agent is at work.")
		}
		for _, branch := range branches {
			fmt.Fprintln(a.Out(), "Stopped the agents in", text.Printable(branch))
		}
		return err
	}
	return forEach(ctx, branches, func(branch string) error {
		ended, err := ops.remover.StopAgents(ctx, branch)
		for _, record := range ended {
			fmt.Fprintln(a.Out(), "Stopped", record.Name(), "in", branch)
		}
		if len(ended) == 0 && err == nil {
			ops.events.Say("No agent is at work in sandbox %q.", branch)
		}
		return err
	})
}

func (a *app) stop(ctx context.Context, ops *operations, link *workspace.Link, yes bool) error {
	if err := ops.remover.Stop(ctx, link, yes); err != nil {
		return err
	}
	fmt.Fprintln(a.Out(), "Stopped", link.Record().Branch)
	return nil
}

// forEach goes on past a branch that fails, and returns all the failures.
func forEach(ctx context.Context, branches []string, do func(branch string) error) (err error) {
	for _, branch := range branches {
		if ctx.Err() == nil {
			err = errors.Join(err, do(branch))
		}
	}
	return err
}
