package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

func (a *app) restartCommand() *cobra.Command {
	var build bool
	cmd := &cobra.Command{
		Use:               "restart [OPTIONS] BRANCH [SERVICE...]",
		Short:             "Restart a sandbox's services, and wait until they are ready",
		Args:              between(1, unlimited),
		ValidArgsFunction: complete(sandboxes, serviceNames),
		RunE: a.withSandbox(func(ctx context.Context, ops *operations, link *workspace.Link, services []string) error {
			restarted, err := ops.starter.Restart(ctx, link.Record(), services, build)
			if restarted.Link != nil {
				defer restarted.Link.Close()
			}
			if err != nil {
				return err
			}
			return a.printReady(restarted.Link.Record())
		}),
	}
	cmd.Flags().BoolVar(&build, "build", false, "Build the images from the worktree first")
	return cmd
}
