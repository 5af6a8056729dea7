package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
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
		RunE: a.withOperations(func(ctx context.Context, ops *operations, branches []string) error {
			if all {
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
				return a.stop(ctx, ops, link)
			})
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "Stop every sandbox of this repository")
	return cmd
}

func (a *app) stop(ctx context.Context, ops *operations, link *workspace.Link) error {
	if err := ops.remover.Stop(ctx, link); err != nil {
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
