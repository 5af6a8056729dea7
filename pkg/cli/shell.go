package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandbox"
)

func (a *app) shellCommand() *cobra.Command {
	var options visitOptions
	cmd := &cobra.Command{
		Use:               "shell [OPTIONS] BRANCH",
		Short:             "Open a shell in a sandbox",
		Args:              between(1, 1),
		ValidArgsFunction: complete(sandboxes, nil),
		RunE: a.withSandbox(func(ctx context.Context, s *sandbox.Sandbox, _ []string) error {
			return a.visit(ctx, s, options, []string{"sh", "-c", `exec "$(command -v bash || echo sh)"`})
		}),
	}
	addVisitFlags(cmd, &options)
	return cmd
}
