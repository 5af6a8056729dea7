package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

func (a *app) diffCommand() *cobra.Command {
	var stat bool
	cmd := &cobra.Command{
		Use:               "diff [OPTIONS] BRANCH",
		Short:             "Show a sandbox's work since the merge base, uncommitted work included",
		Args:              between(1, 1),
		ValidArgsFunction: complete(sandboxes, nil),
		RunE: a.withSandbox(func(ctx context.Context, _ *operations, link *workspace.Link, _ []string) error {
			flags := []string{"--color=never"}
			if a.color() {
				flags[0] = "--color=always"
			}
			if stat {
				flags = append(flags, "--stat")
			}
			return link.Diff(ctx, a.Out(), flags...)
		}),
	}
	cmd.Flags().BoolVar(&stat, "stat", false, "Show only how much each file changed")
	return cmd
}
