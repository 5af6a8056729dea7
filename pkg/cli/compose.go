package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandbox"
)

func (a *app) composeCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "compose BRANCH -- ARG...",
		Short:             "Run any Compose command on a sandbox's project",
		Args:              between(2, unlimited),
		ValidArgsFunction: complete(sandboxes, nil),
		RunE: a.withSandbox(func(ctx context.Context, s *sandbox.Sandbox, args []string) error {
			return s.Compose(ctx, args)
		}),
	}
}
