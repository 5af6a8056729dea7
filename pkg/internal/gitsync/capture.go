package gitsync

import (
	"context"
	"crypto/rand"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// HostSnapshot returns the work in a worktree as git shows it, and changes nothing there.
func HostSnapshot(ctx context.Context, worktree *git.Repo) (Snapshot, error) {
	return hostSnapshot(ctx, worktree, withFiles)
}

// HostSnapshotWithHiddenEdits is HostSnapshot with the edits that assume-unchanged and skip-worktree hide.
func HostSnapshotWithHiddenEdits(ctx context.Context, worktree *git.Repo) (Snapshot, error) {
	return hostSnapshot(ctx, worktree, withHiddenEdits)
}

func hostSnapshot(ctx context.Context, worktree *git.Repo, scope scope) (Snapshot, error) {
	// It holds no lock, so it must not share a sync's scratch index.
	host := &hostSide{Syncer: &Syncer{Repo: worktree, Worktree: worktree}, scratchSuffix: "-" + rand.Text()}
	defer host.discardScratch()
	return host.snapshot(ctx, scope)
}

// CommitSnapshot returns one commit that holds everything in a worktree, shaped as a stash if need be.
func CommitSnapshot(ctx context.Context, worktree *git.Repo) (git.ID, error) {
	snapshot, err := HostSnapshotWithHiddenEdits(ctx, worktree)
	if err != nil {
		return "", err
	}
	return snapshot.commit(ctx, worktree)
}

// CommitAll returns a commit with a worktree's files: its HEAD, or one more on top.
func CommitAll(ctx context.Context, worktree *git.Repo) (git.ID, error) {
	snapshot, err := HostSnapshot(ctx, worktree)
	if err != nil || snapshot.Work == snapshot.Tree {
		return snapshot.Head, err
	}
	return worktree.CommitTree(ctx, snapshot.Work, "Uncommitted work", snapshot.Head)
}

// PinSnapshot is SandboxSnapshot for a snapshot that must stay readable for as long as the sandbox exists.
func (s *Syncer) PinSnapshot(ctx context.Context) (Snapshot, error) {
	result, err := s.run(ctx, func(r *round) (err error) {
		if r.result.Sandbox, err = r.sandbox.snapshot(ctx, withFiles); err != nil {
			return err
		}
		return r.pin(ctx, r.result.Sandbox)
	})
	return result.Sandbox, err
}
