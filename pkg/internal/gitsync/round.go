package gitsync

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// round is one sync in progress.
type round struct {
	*Syncer
	attempt int // counting from 1
	state   state
	host    *hostSide
	sandbox *sandboxSide
	result  *Result
}

// inspect reads the refs of both sides, and makes the private repository if it is missing.
func (r *round) inspect(ctx context.Context) (err error) {
	r.state, _, err = store.ReadOrSetAside[state](stateFile(r.StateDir), func(notice string) {
		r.result.Warnings = append(r.result.Warnings, notice+"; sync goes on from the last commit that both sides have")
	})
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.Go(func() error {
		if r.Worktree != nil {
			_, _ = r.readMarks(ctx) // while the sandbox is yet to answer; sendMarks reports a failure
		}
		return r.host.inspect(ctx)
	})
	group.Go(func() error { return r.sandbox.inspect(ctx) })
	if err := group.Wait(); err != nil {
		return err
	}
	if r.sandbox.fresh {
		r.result.Recreated = r.result.Recreated || r.state.started()
		// A repository that is gone has not deleted anything on purpose.
		r.state = state{}
		if err := r.record(); err != nil {
			return err
		}
		if err := r.createRepository(ctx); err != nil {
			return err
		}
	}
	if err := r.sendSettings(ctx); err != nil {
		return err
	}
	if err := r.warnOfCRLF(ctx); err != nil {
		return err
	}
	return r.followRename(ctx)
}

// prepare does what every sync does before it compares the two sides.
func (r *round) prepare(ctx context.Context) error {
	if err := r.recoverBase(ctx); err != nil {
		return err
	}
	if err := r.resume(ctx); err != nil {
		return err
	}
	if err := r.resumeNext(ctx); err != nil {
		return err
	}
	if err := r.sendHabits(ctx); err != nil {
		return err
	}
	return r.mirror(ctx)
}

func (r *round) snapshots(ctx context.Context) (host, sandbox Snapshot, err error) {
	var group errgroup.Group
	group.Go(func() (err error) {
		host, err = r.host.snapshot(ctx, r.scope())
		return err
	})
	group.Go(func() (err error) {
		sandbox, err = r.sandbox.snapshot(ctx, r.scope())
		return err
	})
	if err := group.Wait(); err != nil {
		return host, sandbox, err
	}
	r.result.Sandbox = sandbox
	if err := r.checkSteady(ctx, r.host, host); err != nil {
		return host, sandbox, err
	}
	return host, sandbox, r.checkSteady(ctx, r.sandbox, sandbox)
}

// checkSteady fails with errMoved if a snapshot may not be of one moment on the branch:
// it may pair one commit's index with the next commit, or be of another branch or a
// rebase's step. Where no index is carried over, and after some attempts, it accepts the
// right branch, so that a side that commits without a pause, or waits in an editor, still gets synced.
func (r *round) checkSteady(ctx context.Context, s side, snapshot Snapshot) error {
	seen, strict := s.seen(), !r.Layout.SharedWorktree && r.attempt <= maxAttempts/2
	tip := seen.refs[git.BranchRef(r.Branch)]
	switch {
	case s.obstacle() != "":
		return nil
	case strict && (snapshot.Head != tip || seen.locked):
		return errMoved
	case snapshot.Head == tip:
		return nil
	}
	if err := s.inspect(ctx); err != nil {
		return err
	}
	grew, err := r.Repo.IsAncestor(ctx, tip, snapshot.Head)
	if err == nil && (!grew || s.obstacle() != "") {
		return errMoved
	}
	return err
}

// agree records that the host has taken in what the sandbox holds.
func (r *round) agree(ctx context.Context, base Snapshot) error {
	r.result.Sandbox = base
	if r.state.Base == base {
		return nil
	}
	if err := r.pin(ctx, base); err != nil {
		return err
	}
	r.state.Base = base
	return r.record()
}
