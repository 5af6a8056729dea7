package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

func (a *app) syncInCommand() *cobra.Command {
	var options workspace.SyncInOptions
	cmd := &cobra.Command{
		Use:   "sync-in [OPTIONS] [BRANCH]",
		Short: "Make a sandbox match the host's branch",
		Long: `Make a sandbox match the host's branch, then run the postSyncIn hook.

Ignored files stay. Work that was only in the sandbox is saved under refs/sandbox/.`,
		Args:              between(1, 1),
		ValidArgsFunction: complete(sandboxes, nil),
		RunE: a.withSandbox(func(ctx context.Context, _ *operations, link *workspace.Link, _ []string) error {
			result, err := link.SyncIn(ctx, options)
			if err != nil {
				return err
			}
			if !options.Uncommitted && slices.ContainsFunc(result.Saved, func(saved gitsync.Saved) bool { return saved.Uncommitted }) {
				link.Events().Say("Only commits were sent. --uncommitted sends the host's other work too.")
			}
			verb := "is up to date at"
			if result.SandboxChanged {
				verb = "is now at"
			}
			fmt.Fprintln(a.Out(), "The sandbox", verb, describe(result.Sandbox))
			return nil
		}),
	}
	cmd.Flags().BoolVar(&options.Uncommitted, "uncommitted", false, "Also send staged, unstaged and untracked work")
	addForceFlag(cmd, &options.Force)
	return cmd
}
