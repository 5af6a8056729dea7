package sandbox

import (
	"context"
	"fmt"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
)

// LockTemporary keeps other commands from replacing a temporary sandbox that is in use.
func (m *Manager) LockTemporary(ctx context.Context, branch string) (unlock func(), err error) {
	return m.lock(ctx, "temporary "+branch)
}

// ClearTemporary makes way for a temporary sandbox that is to be made from
// checkout. An earlier one is cleaned, with its work saved; the user's own
// branch of that name is refused.
func (m *Manager) ClearTemporary(ctx context.Context, branch string, checkout *git.Repo) error {
	s, found, err := m.find(ctx, branch)
	if err != nil {
		return err
	}
	if found && s.Temporary {
		if s.Worktree() == checkout.Root {
			return fmt.Errorf("this is the worktree of the temporary branch %q; run this from your own checkout", branch)
		}
		return m.Clean(ctx, branch, CleanOptions{})
	}
	tip, err := m.Repo.Resolve(ctx, git.BranchRef(branch))
	if err == nil && (found || tip != "") {
		err = fmt.Errorf("branch %q is needed for a temporary sandbox, but is yours; rename it", branch)
	}
	return err
}

// Discard removes a temporary sandbox that nobody has worked in, and saves nothing.
func (s *Sandbox) Discard(ctx context.Context) error {
	e, err := s.Connect(ctx)
	if err != nil {
		return err
	}
	s.Close()
	if err := e.Destroy(ctx, s.Project); err != nil {
		return err
	}
	if err := e.RemoveImages(ctx, s.Project); err != nil {
		return err
	}
	worktree, err := s.openWorktree(ctx)
	if err != nil {
		return err
	}
	tip, err := s.Repo.Resolve(ctx, git.BranchRef(s.Branch))
	if err != nil {
		return err
	}
	if err := s.deleteWorktree(ctx, worktree, tip); err != nil {
		return err
	}
	return s.forget(ctx)
}

// Hold returns all the work in the sandbox, and keeps it readable until clean.
func (s *Sandbox) Hold(ctx context.Context) (gitsync.Snapshot, error) {
	syncer, err := s.liveSyncer(ctx)
	if err != nil {
		return gitsync.Snapshot{}, err
	}
	return syncer.PinSnapshot(ctx)
}
