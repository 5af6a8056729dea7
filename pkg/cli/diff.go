package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

func (a *app) diffCommand() *cobra.Command {
	var stat bool
	cmd := &cobra.Command{
		Use:   "diff [OPTIONS] [BRANCH] [-- PATH...]",
		Short: "Show a sandbox's work, committed or not",
		Long: `Show a sandbox's work since the merge base, uncommitted work included.

Paths are read as git reads them, from the current folder of whichever worktree you are in.`,
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); len(args) > 1 && dash != 0 && dash != 1 {
				return usage(cmd, "unexpected argument %q; paths go after --", args[1])
			}
			return nil
		},
		ValidArgsFunction: filesAfterDash(complete(sandboxes, nil)),
		RunE: a.withSandbox(func(ctx context.Context, _ *operations, link *workspace.Link, paths []string) error {
			flags := []string{"--color=never"}
			if a.color() {
				flags[0] = "--color=always"
			}
			if stat {
				flags = append(flags, "--stat")
			}
			return link.Diff(ctx, a.Out(), paths, flags...)
		}),
	}
	cmd.Flags().BoolVar(&stat, "stat", false, "Show only how much each file changed")
	return cmd
}
