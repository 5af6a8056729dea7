package gitsync

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// Follow is the sync of a shared worktree for polling. With nothing new it reads
// only refs, and it does not save each step of a rebase that it has paused for.
func (s *Syncer) Follow(ctx context.Context) (Result, error) {
	return s.run(ctx, func(r *round) error {
		if err := r.prepare(ctx); err != nil {
			return err
		}
		if obstacle := r.obstacle(); obstacle != "" && r.state.started() {
			if err := r.saveBranchTip(ctx, Snapshot{}); err != nil {
				return err
			}
			return &PausedError{Obstacle: obstacle, Branch: r.Branch}
		}
		return r.exchange(ctx)
	})
}

// exchange brings both sides of a shared worktree to the same commit.
func (r *round) exchange(ctx context.Context) error {
	if err := r.exchangeCommits(ctx); err != nil {
		return err
	}
	return r.shareModules(ctx)
}

func (r *round) exchangeCommits(ctx context.Context) error {
	if !r.state.started() {
		return r.reset(ctx, false)
	}
	if r.obstacle() != "" {
		return r.pause(ctx)
	}
	branch, base := git.BranchRef(r.Branch), r.state.Base
	if r.host.refs[branch] == base.Head && r.sandbox.refs[branch] == base.Head {
		r.result.Sandbox = base
		return nil
	}
	host, sandbox, err := r.snapshots(ctx)
	if err != nil {
		return err
	}
	if r.obstacle() != "" {
		return r.pause(ctx)
	}
	tip, err := r.mergeHeads(ctx, base.Head, host.Head, sandbox.Head, r.matchingDisk(ctx, host, sandbox))
	if err != nil {
		return r.conflict(ctx, err, host, sandbox)
	}
	head, err := cleanSnapshot(ctx, r.Repo, tip)
	if err != nil {
		return err
	}
	next, err := r.restage(ctx, host, head)
	if err != nil {
		return err
	}
	if err := r.moveHost(ctx, host, next, sandbox.committed()); err != nil || tip == sandbox.Head {
		return err
	}
	if next, err = r.restage(ctx, sandbox, head); err != nil {
		return err
	}
	return r.move(ctx, r.sandbox, sandbox, next, head)
}

// restage returns a side moved to head with its staged changes still staged.
// Where they clash with the new commits, the staged version stays.
func (r *round) restage(ctx context.Context, side, head Snapshot) (Snapshot, error) {
	index, err := mergeTrees(ctx, r.Repo, side.Tree, side.Index, head.Tree,
		func(_ string, staged, _ git.Entry) (git.Entry, bool, error) { return staged, true, nil })
	if _, conflict := errors.AsType[*ConflictError](err); conflict {
		index, err = overlay(ctx, r.Repo, head.Tree, side.Tree, side.Index)
	}
	return Snapshot{Head: head.Head, Tree: head.Tree, Index: index, Work: index, Intent: side.Intent}, err
}

// matchingDisk resolves a conflict in favour of the side whose last commit has the file
// as it is on disk. Both edited that one file, so it holds the later edit.
func (r *round) matchingDisk(ctx context.Context, host, sandbox Snapshot) resolver {
	return func(path string, ours, theirs git.Entry) (git.Entry, bool, error) {
		var onDisk git.ID
		info, err := os.Lstat(filepath.Join(r.Worktree.Root, filepath.FromSlash(path)))
		if err == nil && info.Mode().IsRegular() {
			if onDisk, err = r.Worktree.Git(ctx, "hash-object", "--", path).ID(); err != nil {
				return git.Entry{}, false, err
			}
		} else if !errors.Is(err, fs.ErrNotExist) {
			return git.Entry{}, false, nil
		}
		committed := func(side Snapshot) bool {
			id, _ := r.Repo.Store(ctx, "rev-parse", "--verify", "--quiet", string(side.Tree)+":"+path).ID()
			return id == onDisk
		}
		if committed(host) {
			return ours, true, nil
		}
		return theirs, committed(sandbox), nil
	}
}
