package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/teardown"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

func (a *app) pruneCommand() *cobra.Command {
	var yes, dryRun, images, caches bool
	cmd := &cobra.Command{
		Use:   "prune [OPTIONS]",
		Short: "Remove finished sandboxes, and saved work older than 90 days",
		Long: `Remove finished sandboxes, and saved work older than 90 days.

A sandbox is finished when it is stopped and its worktree or branch is gone, or
its own commits are merged. A merged one's worktree and branch go too. prune
lists everything first, saves work as clean does, and never forces.

It asks apart about each such sandbox that is still running, and -y leaves those.

--images and --caches add what none of your sandboxes uses, in any repository.
The images that a repository's latest sandbox had stay for its next.`,
		Args:              between(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.withOperations(func(ctx context.Context, ops *operations, _ []string) error {
			all, unchecked := ops.remover.Candidates(ctx)
			litter, unmeasured := ops.remover.Litter(ctx, images, caches)
			all, unchecked = append(all, litter...), errors.Join(unchecked, unmeasured)
			var items, running []teardown.Candidate
			for _, item := range all {
				if item.Command != "" {
					running = append(running, item)
					ops.events.Say("Still running: %s (%s). `%s` removes it.", item.What, item.Reason, item.Command)
					continue
				}
				items = append(items, item)
				fmt.Fprintln(a.Out(), text.Printable("Would remove "+item.What+": "+item.Reason))
			}
			if len(all) == 0 && unchecked == nil {
				ops.events.Say("Nothing to prune.")
			}
			if dryRun {
				return unchecked
			}
			if !yes && len(items) > 0 {
				question := event.Question{ID: "prune", Text: "Remove " + text.Count(len(items), "item") + "?", Flag: "-y"}
				if err := event.Confirm(ctx, ops.asker, question); err != nil {
					return errors.Join(unchecked, err)
				}
			}
			if !yes && ops.asker.CanAsk() {
				for _, item := range running {
					question := event.Question{
						ID: "prune-running", Text: "Stop and remove " + item.What + "?", Flag: item.Command,
					}
					if event.Confirm(ctx, ops.asker, question) == nil {
						items = append(items, item)
					}
				}
			}
			return errors.Join(unchecked, a.prune(ctx, items))
		}),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "Remove without asking")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "Only list what would be removed")
	cmd.Flags().BoolVar(&images, "images", false, "Also remove superseded images of agents, templates and branches")
	cmd.Flags().BoolVar(&caches, "caches", false, "Also remove unused downloads and saved installs")
	return cmd
}

// prune goes on past a refusal, and returns all of them.
func (a *app) prune(ctx context.Context, items []teardown.Candidate) (refusals error) {
	for _, item := range items {
		if ctx.Err() != nil {
			break
		}
		if err := item.Remove(ctx); err != nil {
			refusals = errors.Join(refusals, fmt.Errorf("cannot remove %s: %w", item.What, err))
		} else {
			fmt.Fprintln(a.Out(), "Removed", text.Printable(item.What))
		}
	}
	return refusals
}
