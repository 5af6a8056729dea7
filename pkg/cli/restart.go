package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

func (a *app) restartCommand() *cobra.Command {
	var request start.Request
	cmd := &cobra.Command{
		Use:               "restart [OPTIONS] [BRANCH] [SERVICE...]",
		Short:             "Restart a sandbox's services, and wait until they are ready",
		Args:              between(1, unlimited),
		ValidArgsFunction: complete(sandboxesOrServices, serviceNames),
		RunE: a.withSandbox(func(ctx context.Context, ops *operations, link *workspace.Link, services []string) error {
			request.Restart = services
			restarted, err := ops.starter.Restart(ctx, link.Record(), request)
			if restarted.Link != nil {
				defer restarted.Link.Close()
			}
			if err != nil {
				return err
			}
			return a.printReady(restarted.Link.Record())
		}),
	}
	cmd.Flags().BoolVar(&request.Build, "build", false, "Build the images from the worktree first")
	cmd.Flags().BoolVarP(&request.Yes, "yes", "y", false, "End shells in those services without asking")
	addRenewFlag(cmd, &request.RenewVolumes)
	addForceFlag(cmd, &request.Force)
	return cmd
}
