package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

func (a *app) syncOutCommand() *cobra.Command {
	var patches string
	cmd := &cobra.Command{
		Use:   "sync-out [OPTIONS] [BRANCH]",
		Short: "Bring a sandbox's commits and uncommitted work to the host",
		Long: `Bring a sandbox's commits and uncommitted work to the host.

On a conflict the host stays as it was, the work is saved, and the exit code is 3.`,
		Args:              between(1, 1),
		ValidArgsFunction: complete(sandboxes, nil),
		RunE: a.withSandbox(func(ctx context.Context, _ *operations, link *workspace.Link, _ []string) error {
			if patches != "" {
				return a.writePatches(ctx, link, patches)
			}
			result, err := link.SyncOut(ctx)
			switch {
			case err != nil:
				return err
			case !result.HostChanged:
				fmt.Fprintln(a.Out(), "Nothing new in the sandbox")
			default:
				fmt.Fprintf(a.Out(), "%s is now at %s (%s)\n", a.events().Path(link.Record().Worktree()), describe(result.Sandbox), text.Count(result.Commits, "new commit"))
			}
			return nil
		}),
	}
	cmd.Flags().StringVar(&patches, "patches", "", "Only write the work to this folder, as patches for git am --3way")
	_ = cmd.MarkFlagDirname("patches")
	return cmd
}

func (a *app) writePatches(ctx context.Context, link *workspace.Link, dir string) error {
	files, err := link.WritePatches(ctx, dir)
	if err == nil && len(files) == 0 {
		link.Events().Say("Nothing new in the sandbox")
	}
	for _, file := range files {
		fmt.Fprintln(a.Out(), a.events().Path(file))
	}
	return err
}

func describe(snapshot gitsync.Snapshot) string {
	if snapshot.Dirty() {
		return snapshot.Head.Short() + ", with uncommitted work"
	}
	return snapshot.Head.Short()
}
