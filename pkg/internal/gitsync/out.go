package gitsync

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// Out brings the sandbox's work to the host. It fails with a *ConflictError or
// a *PausedError when the work could only be saved.
func (s *Syncer) Out(ctx context.Context) (Result, error) {
	return s.run(ctx, func(r *round) error { return r.syncOut(ctx) })
}

func (r *round) syncOut(ctx context.Context) (err error) {
	if err := r.prepare(ctx); err != nil {
		return err
	}
	if err := r.keepOtherRefs(ctx); err != nil {
		return err
	}
	if !r.Layout.SharedWorktree || len(r.state.Modules) > 0 {
		if r.result.Stranded, err = r.sandbox.stranded(ctx); err != nil {
			return err
		}
	}
	if r.Layout.SharedWorktree {
		return r.exchange(ctx)
	}
	return r.out(ctx)
}

func (r *round) out(ctx context.Context) error {
	if r.obstacle() != "" {
		return r.pause(ctx)
	}
	host, sandbox, err := r.snapshots(ctx)
	base := r.state.Base
	switch {
	case err != nil:
		return err
	case !r.state.started():
		// Without a base, nothing says which of these files are the sandbox's work.
		_, err := r.save(ctx, r.sandbox.name(), sandbox)
		return err
	case sandbox == base && !r.sandbox.unmerged:
		return nil
	case r.obstacle() != "":
		return r.pause(ctx)
	case sandbox == host:
		return r.agree(ctx, sandbox)
	}

	merged, err := r.merge(ctx, base, host, sandbox)
	if err == nil {
		err = r.host.checkIgnored(ctx, host.Work, merged.Work)
	}
	if err != nil {
		return r.conflict(ctx, err, host, sandbox)
	}
	if merged.Head == sandbox.Head {
		return r.conflict(ctx, r.moveHost(ctx, host, merged, sandbox), host, sandbox)
	}
	// The sandbox continues from the merged commits, with its own uncommitted work.
	next, err := mergeWork(ctx, r.Repo, merged, sandbox.committed(), merged.committed(), sandbox)
	if _, conflict := errors.AsType[*ConflictError](err); conflict {
		next = merged
	} else if err != nil {
		return err
	}
	if err := r.pin(ctx, next); err != nil {
		return err
	}
	r.state.Next = &move{From: sandbox, To: next}
	if err := r.moveHost(ctx, host, merged, sandbox); err != nil {
		return r.conflict(ctx, err, host, sandbox)
	}
	return r.move(ctx, r.sandbox, sandbox, next, next)
}

func (r *round) merge(ctx context.Context, base, host, sandbox Snapshot) (Snapshot, error) {
	if host == base {
		return sandbox, nil
	}
	tip, err := r.mergeHeads(ctx, base.Head, host.Head, sandbox.Head, newerThan(ctx, r.Repo, base.Work))
	if err != nil {
		return Snapshot{}, err
	}
	head, err := cleanSnapshot(ctx, r.Repo, tip)
	if err != nil {
		return Snapshot{}, err
	}
	merged, err := mergeWork(ctx, r.Repo, head, base, host, sandbox)
	if _, conflict := errors.AsType[*ConflictError](err); conflict && sandbox.Head != base.Head {
		// The user may have merged the sandbox's commits by hand after a conflict.
		if byHand, _ := r.Repo.IsAncestor(ctx, sandbox.Head, host.Head); byHand && tip == host.Head {
			return mergeWork(ctx, r.Repo, head, sandbox.committed(), host, sandbox)
		}
	}
	return merged, err
}

// moveHost takes the host to merged, which includes all of sandbox.
func (r *round) moveHost(ctx context.Context, host, merged, sandbox Snapshot) (err error) {
	if merged == host {
		return r.agree(ctx, sandbox)
	}
	if err := r.move(ctx, r.host, host, merged, sandbox); err != nil || merged.Head == host.Head {
		return err
	}
	args := []string{string(merged.Head)}
	for _, known := range append(r.branchTips(r.state.Mirrored), withoutEmpty([]git.ID{host.Head})...) {
		args = append(args, "^"+string(known))
	}
	r.result.Commits, err = r.Repo.Count(ctx, args...)
	return err
}

// conflict saves the sandbox's work and completes err, if it is a conflict.
func (r *round) conflict(ctx context.Context, err error, host, sandbox Snapshot) error {
	conflict, ok := errors.AsType[*ConflictError](err)
	if !ok {
		return err
	}
	if conflict.Saved, err = r.save(ctx, r.sandbox.name(), sandbox); err != nil {
		return err
	}
	if slices.Contains(r.result.Saved, conflict.Saved) {
		if err := r.pin(ctx, sandbox); err != nil {
			return err
		}
	}
	merged, err := r.Repo.IsAncestor(ctx, sandbox.Head, host.Head)
	if err != nil {
		return err
	}
	conflict.branch, conflict.worktree, conflict.shared = r.Branch, text.ShortPath(r.WorkDir, r.Worktree.Root), r.Layout.SharedWorktree
	conflict.newCommits, r.result.Unsynced = !merged && sandbox.Head != r.state.Base.Head, true
	return conflict
}

func (r *round) obstacle() string { return cmp.Or(r.sandbox.obstacle(), r.host.obstacle()) }

func (r *round) pause(ctx context.Context) error {
	saved, err := r.saveUnsynced(ctx, r.scope())
	if err != nil {
		return err
	}
	if !r.Layout.SharedWorktree && !r.result.Unsynced && r.sandbox.obstacle() == "" {
		return nil
	}
	return r.paused(saved)
}

func (r *round) paused(saved Saved) *PausedError {
	return &PausedError{Obstacle: r.obstacle(), OnlyInSandbox: r.host.obstacle() == "", Branch: r.Branch, Saved: saved}
}
