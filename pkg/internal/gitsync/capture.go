package gitsync

import (
	"context"
	"crypto/rand"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// Look returns the work in a worktree as git shows it, and changes nothing there.
func Look(ctx context.Context, worktree *git.Repo) (Snapshot, error) {
	return look(ctx, worktree, withFiles)
}

// LookAtAll is Look with the edits that git is told to overlook.
func LookAtAll(ctx context.Context, worktree *git.Repo) (Snapshot, error) {
	return look(ctx, worktree, withHiddenEdits)
}

func look(ctx context.Context, worktree *git.Repo, scope scope) (Snapshot, error) {
	// It holds no lock, so it must not share a sync's scratch index.
	host := &hostSide{Syncer: &Syncer{Repo: worktree, Worktree: worktree}, scratchSuffix: "-" + rand.Text()}
	defer host.discardScratch()
	return host.snapshot(ctx, scope)
}

// Capture returns one commit that holds everything in a worktree, shaped as a stash if need be.
func Capture(ctx context.Context, worktree *git.Repo) (git.ID, error) {
	snapshot, err := LookAtAll(ctx, worktree)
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
		if r.result.Sandbox, err = r.sandbox.snapshot(ctx, withFiles); err != nil {
			return err
		}
		return r.pin(ctx, r.result.Sandbox)
	})
	return result.Sandbox, err
}
