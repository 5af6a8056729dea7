package gitsync

import (
	"context"
	"errors"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// In makes the sandbox match the host's commits and, if asked, its uncommitted
// work. Ignored files stay. Work that was only in the sandbox is saved first.
func (s *Syncer) In(ctx context.Context, uncommitted bool) (Result, error) {
	return s.run(ctx, func(r *round) error {
		if err := r.prepare(ctx); err != nil {
			return err
		}
		if err := r.keepOtherRefs(ctx); err != nil {
			return err
		}
		if !r.Layout.SharedWorktree {
			return r.reset(ctx, uncommitted)
		}
		// With shared files, dropping the sandbox's commits is the last resort.
		var conflict *ConflictError
		if err := r.exchange(ctx); !errors.As(err, &conflict) {
			return err
		}
		return r.reset(ctx, false)
	})
}

// SyncBothWays leaves both sides with the same work, uncommitted work included, and
// discards none of the sandbox's. It fails as Out does.
func (s *Syncer) SyncBothWays(ctx context.Context) (Result, error) {
	return s.run(ctx, func(r *round) error {
		if err := r.syncOut(ctx); err != nil || r.Layout.SharedWorktree {
			return err
		}
		host, sandbox, err := r.snapshots(ctx)
		switch {
		case err != nil:
			return err
		case r.obstacle() != "":
			return r.paused(Saved{})
		case sandbox != r.state.Base:
			return nil // another agent has made more changes meanwhile
		case sandbox != host:
			if err := r.move(ctx, r.sandbox, sandbox, host, host); err != nil {
				return err
			}
		}
		return r.sendModules(ctx)
	})
}

// Start gives a new sandbox its code, and otherwise only refreshes its base branch.
func (s *Syncer) Start(ctx context.Context) (Result, error) {
	return s.run(ctx, func(r *round) error {
		if err := r.prepare(ctx); err != nil {
			return err
		}
		if r.Layout.SharedWorktree {
			return r.exchange(ctx)
		}
		if !r.state.started() {
			return r.reset(ctx, false)
		}
		return nil
	})
}

// reset makes the sandbox match the host, whatever state the sandbox is in.
func (r *round) reset(ctx context.Context, uncommitted bool) error {
	branch := git.BranchRef(r.Branch)
	if r.Worktree == nil || uncommitted && r.host.obstacle() != "" || r.host.refs[branch] == "" && r.host.head != branch {
		return &PausedError{Obstacle: r.host.obstacle(), Branch: r.Branch}
	}
	sandbox, err := r.sandbox.snapshot(ctx, r.scope())
	if err != nil {
		return err
	}
	target := sandbox.committed()
	if uncommitted {
		target, err = r.host.snapshot(ctx, withFiles)
	} else if tip := r.host.refs[branch]; tip != sandbox.Head {
		target, err = cleanSnapshot(ctx, r.Repo, tip)
	}
	if err != nil {
		return err
	}
	if sandbox == target && r.sandbox.obstacle() == "" {
		err = r.agree(ctx, target)
	} else if err = r.saveBranchTip(ctx, sandbox); err == nil {
		err = r.move(ctx, r.sandbox, sandbox, target, target)
	}
	if err != nil || r.Layout.SharedWorktree {
		return err
	}
	return r.sendModules(ctx)
}
