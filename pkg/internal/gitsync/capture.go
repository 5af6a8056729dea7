package gitsync

import (
	"context"
	"crypto/rand"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// Look returns all the work in a worktree, and changes nothing there.
func Look(ctx context.Context, worktree *git.Repo) (Snapshot, error) {
	// It holds no lock, so it must not share a sync's scratch index.
	host := &hostSide{Syncer: &Syncer{Repo: worktree, Worktree: worktree}, scratchSuffix: "-" + rand.Text()}
	defer host.discardScratch()
	return host.snapshot(ctx, true)
}

// Capture returns one commit that holds everything in a worktree, shaped as a stash if need be.
func Capture(ctx context.Context, worktree *git.Repo) (git.ID, error) {
	snapshot, err := Look(ctx, worktree)
	if err != nil {
		return "", err
	}
	return snapshot.commit(ctx, worktree)
}

// CommitAll returns a commit with a worktree's files: its HEAD, or one more on top.
func CommitAll(ctx context.Context, worktree *git.Repo) (git.ID, error) {
	snapshot, err := Look(ctx, worktree)
	if err != nil || snapshot.Work == snapshot.Tree {
		return snapshot.Head, err
	}
	return worktree.CommitTree(ctx, snapshot.Work, "Uncommitted work", snapshot.Head)
}

// Hold is Peek for a snapshot that must stay readable for as long as the sandbox exists.
func (s *Syncer) Hold(ctx context.Context) (Snapshot, error) {
	result, err := s.run(ctx, func(r *round) (err error) {
		if r.result.Sandbox, err = r.sandbox.snapshot(ctx, true); err != nil {
			return err
		}
		return r.pin(ctx, r.result.Sandbox)
	})
	return result.Sandbox, err
}
