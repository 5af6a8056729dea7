package gitsync

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// Save keeps all the work that is only in the sandbox, and changes neither side.
func (s *Syncer) Save(ctx context.Context) (Result, error) {
	return s.run(ctx, func(r *round) (err error) {
		r.state.Kept = nil // their refs may be about to expire
		if err := r.keepOtherRefs(ctx); err != nil {
			return err
		}
		if err := r.saveOtherWorktrees(ctx); err != nil {
			return err
		}
		if r.result.Stranded, err = r.sandbox.stranded(ctx); err != nil {
			return err
		}
		scope := withHiddenEdits
		if r.Layout.SharedWorktree {
			scope = indexOnly // the files stay on the host
		}
		_, err = r.saveUnsynced(ctx, scope)
		return err
	})
}

// SaveOtherWorktrees is the part of Save for the worktrees that were added in the
// sandbox. Their files may be in a container that is about to go.
func (s *Syncer) SaveOtherWorktrees(ctx context.Context) (Result, error) {
	return s.run(ctx, func(r *round) error { return r.saveOtherWorktrees(ctx) })
}

func (r *round) saveOtherWorktrees(ctx context.Context) error {
	for _, name := range r.sandbox.worktrees {
		work, err := r.sandbox.snapshotOf(ctx, name)
		if err != nil {
			return fmt.Errorf("the sandbox's worktree %q: %w", name, err)
		}
		// A ref's commits are saved under its own name.
		if !work.Dirty() && slices.Contains(slices.Collect(maps.Values(r.sandbox.refs)), work.Head) {
			continue
		}
		if _, err := r.save(ctx, "worktree-"+name, work); err != nil {
			return err
		}
	}
	return nil
}

// SandboxSnapshot returns what the sandbox holds, with its objects on the host, and changes
// no ref or file.
func (s *Syncer) SandboxSnapshot(ctx context.Context) (Snapshot, error) {
	result, err := s.run(ctx, func(r *round) (err error) {
		r.result.Sandbox, err = r.sandbox.snapshot(ctx, withFiles)
		return err
	})
	return result.Sandbox, err
}

func (r *round) saveUnsynced(ctx context.Context, scope scope) (Saved, error) {
	sandbox, err := r.sandbox.snapshot(ctx, scope)
	if err != nil {
		return Saved{}, err
	}
	r.result.Sandbox = sandbox
	if err := r.saveBranchTip(ctx, sandbox); err != nil {
		return Saved{}, err
	}
	if onHost, err := r.onHost(ctx, sandbox); err != nil || onHost {
		return Saved{}, err
	}
	r.result.Unsynced = true
	return r.save(ctx, r.sandbox.name(), sandbox)
}

// onHost reports whether the host's branch and worktree still hold all of
// sandbox. Having been synced is not enough: the user may have discarded it since.
func (r *round) onHost(ctx context.Context, sandbox Snapshot) (bool, error) {
	host := Snapshot{Head: r.host.refs[git.BranchRef(r.Branch)]}
	if sandbox.Dirty() && r.host.obstacle() == "" {
		var err error
		if host, err = r.host.snapshot(ctx, withFiles); err != nil {
			return false, err
		}
	}
	return sandbox.survivesIn(ctx, r.Repo, host)
}

// saveBranchTip saves the branch's commits when the sandbox's HEAD is elsewhere.
func (r *round) saveBranchTip(ctx context.Context, sandbox Snapshot) error {
	branch := git.BranchRef(r.Branch)
	tip := r.sandbox.refs[branch]
	if tip == "" || tip == sandbox.Head || tip == r.state.Base.Head {
		return nil
	}
	if err := r.sandbox.fetch(ctx, map[git.ID]string{tip: "commit"}); err != nil {
		return err
	}
	if held, err := r.Repo.IsAncestor(ctx, tip, r.host.refs[branch]); err != nil || held {
		return err
	}
	r.result.Unsynced = true
	_, err := r.saveObject(ctx, "branch-"+r.Branch, tip)
	return err
}
