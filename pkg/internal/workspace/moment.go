package workspace

import (
	"context"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
)

// Look calls look with a view of the work, of a stopped sandbox too. No sync runs meanwhile.
func (l *Link) Look(ctx context.Context, look func(gitsync.View) error) error {
	return l.withSyncer(ctx, func(syncer *gitsync.Syncer) error {
		result, err := syncer.Look(ctx, look)
		return l.report(ctx, result, err)
	})
}

// Restore takes the host and the sandbox to a moment, and says where the work that this drops is saved.
// What either side had not synced at that moment is then synced, if it can be.
func (l *Link) Restore(ctx context.Context, moment gitsync.Moment) error {
	defer l.events.Step("Restoring the code")()
	var synced error
	result, err := l.syncEvenIfStopped(ctx, func(syncer *gitsync.Syncer) (gitsync.Result, error) {
		restored, err := syncer.Restore(ctx, moment)
		if err == nil && moment.Sandbox != moment.Base {
			out, err := syncer.Out(ctx)
			synced = l.report(ctx, out, err)
		}
		return restored, err
	})
	if err := l.report(ctx, result, err); err != nil {
		return err
	}
	return l.warnIfSyncStopped(synced)
}

// TakeHostWork gives a new sandbox the uncommitted work of its worktree.
func (l *Link) TakeHostWork(ctx context.Context) error {
	_, err := l.syncLive(ctx, func(syncer *gitsync.Syncer) (gitsync.Result, error) { return syncer.TakeHostWork(ctx) })
	return err
}
