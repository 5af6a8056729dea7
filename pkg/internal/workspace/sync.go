package workspace

import (
	"context"
	"io"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
)

// SyncInOptions are the flags of sync-in.
type SyncInOptions struct {
	Uncommitted bool
	Force       bool // ends any agent first
}

// SyncIn makes the sandbox match the host, and runs postSyncIn.
func (l *Link) SyncIn(ctx context.Context, options SyncInOptions) (gitsync.Result, error) {
	record := l.Record()
	err := l.linker.Guard.Allow(ctx, activity.Disruption{
		Sandbox: record.ID, Branch: record.Branch, Doing: "making it match the host",
		SparesShells: true, NeedsForce: true, Force: options.Force,
	})
	if err != nil {
		return gitsync.Result{}, err
	}
	if err := l.noticeOwnInstall(ctx); err != nil {
		return gitsync.Result{}, err
	}
	result, err := l.syncLive(ctx, func(syncer *gitsync.Syncer) (gitsync.Result, error) {
		return syncer.In(ctx, options.Uncommitted)
	})
	if err != nil {
		return result, err
	}
	return result, l.PostSyncIn(ctx, true)
}

// SyncBothWays readies the sandbox for an agent: each side gets the other's work,
// uncommitted work included, and none is discarded.
func (l *Link) SyncBothWays(ctx context.Context) (gitsync.Result, error) {
	return l.syncLive(ctx, func(syncer *gitsync.Syncer) (gitsync.Result, error) { return syncer.SyncBothWays(ctx) })
}

// FollowHost is SyncBothWays for after the host's branch was moved. It works on a stopped sandbox too.
func (l *Link) FollowHost(ctx context.Context) error {
	result, err := l.syncEvenIfStopped(ctx, func(syncer *gitsync.Syncer) (gitsync.Result, error) {
		return syncer.SyncBothWays(ctx)
	})
	return l.report(ctx, result, err)
}

// GoBack saves the work on the branch, and takes the host and the sandbox to an earlier state.
func (l *Link) GoBack(ctx context.Context, earlier gitsync.Snapshot) (saved gitsync.Saved, err error) {
	_, err = l.syncLive(ctx, func(syncer *gitsync.Syncer) (result gitsync.Result, err error) {
		saved, result, err = syncer.GoBack(ctx, earlier)
		return result, err
	})
	return saved, err
}

func (l *Link) syncLive(ctx context.Context, sync func(*gitsync.Syncer) (gitsync.Result, error)) (result gitsync.Result, err error) {
	syncer, err := l.LiveSyncer(ctx)
	if err != nil {
		return gitsync.Result{}, err
	}
	defer l.events.Step("Syncing in")()
	err = l.linker.Trust.GuardSync(ctx, l.Record(), func() (err error) {
		result, err = sync(syncer)
		return err
	})
	return result, l.report(ctx, result, err)
}

func (l *Link) syncEvenIfStopped(
	ctx context.Context, sync func(*gitsync.Syncer) (gitsync.Result, error),
) (result gitsync.Result, err error) {
	err = l.withSyncer(ctx, func(syncer *gitsync.Syncer) error {
		return l.linker.Trust.GuardSync(ctx, l.Record(), func() (err error) {
			result, err = sync(syncer)
			return err
		})
	})
	return result, err
}

// SyncOut brings the sandbox's work to the host, from a stopped sandbox too.
func (l *Link) SyncOut(ctx context.Context) (gitsync.Result, error) {
	done := l.events.Step("Syncing out")
	result, err := l.syncEvenIfStopped(ctx, func(syncer *gitsync.Syncer) (gitsync.Result, error) { return syncer.Out(ctx) })
	done()
	if len(result.Stranded) > 0 {
		l.events.Warning(strandedText(result.Stranded))
	}
	return result, l.report(ctx, result, err)
}

// SyncOutUnlessPaused is SyncOut for a caller that hands over to an agent, who can end a pause in the sandbox.
func (l *Link) SyncOutUnlessPaused(ctx context.Context) error {
	if _, err := l.SyncOut(ctx); PausedBySandbox(err) == nil {
		return err
	}
	return nil
}

// SandboxSnapshot returns all the work in the sandbox, and changes nothing.
func (l *Link) SandboxSnapshot(ctx context.Context) (work gitsync.Snapshot, err error) {
	defer l.events.SlowStep("Reading the sandbox's work")()
	err = l.withSyncer(ctx, func(syncer *gitsync.Syncer) (err error) {
		work, err = syncer.SandboxSnapshot(ctx)
		return err
	})
	return work, err
}

// PinSnapshot returns all the work in the sandbox, and keeps it readable until clean.
func (l *Link) PinSnapshot(ctx context.Context) (gitsync.Snapshot, error) {
	syncer, err := l.LiveSyncer(ctx)
	if err != nil {
		return gitsync.Snapshot{}, err
	}
	return syncer.PinSnapshot(ctx)
}

// Offer gives the running sandbox a commit of the host's, under a ref that is neither a branch nor a tag.
func (l *Link) Offer(ctx context.Context, ref string, commit git.ID) error {
	_, err := l.syncLive(ctx, func(syncer *gitsync.Syncer) (gitsync.Result, error) { return syncer.Offer(ctx, ref, commit) })
	return err
}

// WritePatches exports the sandbox's work to dir, and changes nothing else.
func (l *Link) WritePatches(ctx context.Context, dir string) (files []string, err error) {
	defer l.events.SlowStep("Reading the sandbox's work")()
	err = l.withSyncer(ctx, func(syncer *gitsync.Syncer) (err error) {
		files, err = syncer.WritePatches(ctx, dir)
		return err
	})
	return files, err
}

// Diff prints the sandbox's work since the merge base, uncommitted work included.
// Any paths are read from the user's working folder.
func (l *Link) Diff(ctx context.Context, out io.Writer, paths []string, flags ...string) error {
	work, err := l.SandboxSnapshot(ctx)
	if err != nil {
		return err
	}
	fork, err := l.Tree().ForkPoint(ctx, work.Head)
	if err != nil {
		return err
	}
	specs := git.Pathspecs{Dir: l.events.WorkDir, Specs: paths}
	return l.linker.Host.Repo.Diff(ctx, out, fork, work.Work, specs, flags...)
}
