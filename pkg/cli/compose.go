package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

func (a *app) composeCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "compose [BRANCH] -- ARG...",
		Short:             "Run any Compose command on a sandbox's project",
		Args:              between(2, unlimited),
		ValidArgsFunction: complete(sandboxes, nil),
		RunE: a.withSandbox(func(ctx context.Context, ops *operations, link *workspace.Link, args []string) error {
			e, err := ops.connect.Connect(ctx, link.Record())
			if err != nil {
				return err
			}
			return childExit(link.WatchCover(ctx, func() error {
				return link.Stack().Compose(ctx, e, args, ops.remover.SaveBeforeRemoval(link))
			}))
		}),
	}
}
