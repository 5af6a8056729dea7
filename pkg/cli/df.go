package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/disk"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

func (a *app) dfCommand() *cobra.Command {
	var as format
	cmd := &cobra.Command{
		Use:   "df [OPTIONS]",
		Short: "Show the disk space of sandboxes, checkpoints, caches and images",
		Long: `Show the disk space of sandboxes, checkpoints, caches and images.

It covers all your repositories, on the current engine. An image's size includes
the layers that it shares with others. "docker sandbox prune --images --caches"
removes what is marked as unused.`,
		Args:              between(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return interruptible(cmd.Context(), func(ctx context.Context) error {
				ops, _ := a.operations(ctx) // it needs no repository
				return a.df(ctx, ops, as)
			})
		},
	}
	addFormatFlag(cmd, &as, formatTable)
	return cmd
}

func (a *app) df(ctx context.Context, ops *operations, as format) error {
	user, err := config.LoadUser()
	if err != nil {
		return err
	}
	usage, err := ops.disk.Measure(ctx, ops.engines.Current())
	if err != nil {
		return err
	}
	err = printRows(a.Out(), as, usage, []string{"KIND", "NAME", "SIZE", "REPOSITORY", "USE"}, func(u disk.Usage) []string {
		repository := ""
		if u.Repository != "" {
			repository = filepath.Base(u.Repository)
		}
		return []string{string(u.Kind), text.Printable(u.Name), text.Size(u.Size), text.Printable(repository), u.Note()}
	})
	if err == nil && as == formatTable {
		ops.events.Say("%s", summarizeUsage(usage, user.Caches.Limit()))
	}
	return err
}

func summarizeUsage(usage []disk.Usage, cacheLimit int64) string {
	sizes, unused := map[disk.Kind]int64{}, 0
	for _, u := range usage {
		sizes[u.Kind] += u.Size
		if u.Unused {
			unused++
		}
	}
	lines := []string{fmt.Sprintf("\nSandboxes take %s with their worktrees, checkpoints %s, and caches %s of their limit of %s.",
		text.Size(sizes[disk.Sandbox]+sizes[disk.Worktree]), text.Size(sizes[disk.Checkpoints]), text.Size(sizes[disk.Cache]), text.Size(cacheLimit))}
	if unused > 0 {
		lines = append(lines, "`docker sandbox prune --images --caches` removes "+text.Count(unused, "unused item")+".")
	}
	return strings.Join(lines, "\n")
}
