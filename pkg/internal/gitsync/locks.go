package gitsync

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// dropAbandoned removes the locks that a killed agent's git has left. Their age
// would tell nothing, since git holds one for as long as an editor is open.
func (s *sandboxSide) dropAbandoned(ctx context.Context, locks []string) error {
	if s.GitIsIdle == nil {
		return nil
	}
	for _, lock := range locks {
		if _, err := s.session.ask(ctx, "mark", lock); err != nil || !s.GitIsIdle(ctx) {
			return err
		}
		if _, err := s.session.ask(ctx, "drop", lock); err != nil {
			return err
		}
	}
	return nil
}

// removeAbandonedRefLocks is for after a sync that was cut short, whose git may have been killed with it.
func (h *hostSide) removeAbandonedRefLocks() {
	removeIfAbandoned(filepath.Join(h.Worktree.GitDir, "HEAD.lock"))
	removeIfAbandoned(filepath.Join(h.Repo.CommonDir, filepath.FromSlash(git.BranchRef(h.Branch))+".lock"))
}

// removeIfAbandoned deletes a ref's lock that a killed git left. A live git holds
// one for milliseconds, so the same lock is not there a second later.
func removeIfAbandoned(lock string) {
	first, err := os.Lstat(lock)
	if err != nil {
		return
	}
	for began := time.Now(); max(time.Since(first.ModTime()), time.Since(began)) < time.Second; {
		time.Sleep(50 * time.Millisecond)
		if now, err := os.Lstat(lock); err != nil || !now.ModTime().Equal(first.ModTime()) {
			return
		}
	}
	_ = os.Remove(lock)
}

// lingerTime is how long the index stays locked once a side has moved.
//
// `git commit` and `git stash` read the index before they lock it, and then write
// it back. One that has read the old index must meet our lock and fail, or the old
// index would return under the new commit, and stage that commit's undoing. The
// time between the two steps is less than readTime, which a whole status has just taken.
func lingerTime(from, to Snapshot, shared bool, readTime time.Duration) time.Duration {
	// A copy moves only when the user asks, and with nothing staged no commit is under way.
	if from.Head == to.Head || !shared && from.Index == from.Tree {
		return 0
	}
	return min(max(readTime, 50*time.Millisecond), time.Second)
}
