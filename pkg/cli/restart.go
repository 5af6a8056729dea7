package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandbox"
)

func (a *app) restartCommand() *cobra.Command {
	var build bool
	cmd := &cobra.Command{
		Use:               "restart [OPTIONS] BRANCH [SERVICE...]",
		Short:             "Restart a sandbox's services, and wait until they are ready",
		Args:              between(1, unlimited),
		ValidArgsFunction: complete(sandboxes, services),
		RunE: a.withSandbox(func(ctx context.Context, s *sandbox.Sandbox, services []string) error {
			restarted, err := s.Restart(ctx, services, build)
			if restarted != nil {
				defer restarted.Close()
			}
			if err != nil {
				return err
			}
			return a.printReady(restarted)
		}),
	}
	cmd.Flags().BoolVar(&build, "build", false, "Build the images from the worktree first")
	return cmd
}
