package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandbox"
)

func (a *app) stopCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "stop (BRANCH... | --all)",
		Short: "Remove a sandbox's containers, and keep its data, worktree and ports",
		Args: func(cmd *cobra.Command, args []string) error {
			if all {
				return between(0, 0)(cmd, args)
			}
			return between(1, unlimited)(cmd, args)
		},
		ValidArgsFunction: complete(sandboxes),
		RunE: a.withManager(func(ctx context.Context, m *sandbox.Manager, branches []string) error {
			if all {
				states, err := m.States(ctx)
				if err != nil {
					return err
				}
				for _, state := range states {
					branches = append(branches, state.Branch)
				}
			}
			return forEach(ctx, branches, func(branch string) error {
				s, err := m.Open(ctx, branch)
				if err != nil {
					return err
				}
				defer s.Close()
				return a.stop(ctx, s)
			})
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "Stop every sandbox of this repository")
	return cmd
}

func (a *app) stop(ctx context.Context, s *sandbox.Sandbox) error {
	if err := s.Stop(ctx); err != nil {
		return err
	}
	fmt.Fprintln(a.Out(), "Stopped", s.Branch)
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
