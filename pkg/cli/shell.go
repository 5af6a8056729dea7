package cli

import (
	"context"

	"github.com/spf13/cobra"
)

func (a *app) shellCommand() *cobra.Command {
	var options execOptions
	cmd := &cobra.Command{
		Use:               "shell [OPTIONS] [BRANCH]",
		Short:             "Open a shell in a sandbox",
		Args:              between(1, 1),
		ValidArgsFunction: complete(sandboxes, nil),
		RunE: a.withOperations(func(ctx context.Context, ops *operations, args []string) error {
			return a.execSynced(ctx, ops, args[0], options, []string{"sh", "-c", `exec "$(command -v bash || echo sh)"`})
		}),
	}
	addExecFlags(cmd, &options)
	return cmd
}
