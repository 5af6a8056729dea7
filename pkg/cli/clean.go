package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/teardown"
)

func (a *app) cleanCommand() *cobra.Command {
	var options teardown.Options
	cmd := &cobra.Command{
		Use:   "clean [OPTIONS] BRANCH...",
		Short: "Remove a sandbox with its data",
		Long: `Remove a sandbox with its data.

Work that is only in the sandbox is saved under refs/sandbox/ first. --worktree
never deletes main, master, develop or the base, nor a worktree that you made.`,
		Args:              between(1, unlimited),
		ValidArgsFunction: complete(sandboxes),
		RunE: a.withOperations(func(ctx context.Context, ops *operations, branches []string) error {
			return forEach(ctx, branches, func(branch string) error {
				if err := ops.remover.Clean(ctx, branch, options); err != nil {
					return err
				}
				fmt.Fprintln(a.Out(), "Removed", branch)
				return nil
			})
		}),
	}
	flags := cmd.Flags()
	flags.BoolVar(&options.Worktree, "worktree", false, "Also remove the worktree and the branch")
	flags.BoolVar(&options.Images, "images", false, "Also remove the images built for this branch")
	flags.BoolVarP(&options.Force, "force", "f", false, "End any agent, and go on even if that destroys work that exists nowhere else")
	flags.BoolVarP(&options.Yes, "yes", "y", false, "End open shells without asking")
	return cmd
}
