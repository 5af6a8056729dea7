package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// CleanOptions are the flags of clean.
type CleanOptions struct {
	Worktree bool
	Images   bool
	Force    bool

	check func(context.Context) error // under the branch's lock
}

// Clean removes a branch's sandbox with its data, after saving its work. A
// refusal comes before anything is removed.
func (m *Manager) Clean(ctx context.Context, branch string, options CleanOptions) error {
	unlock, err := m.lock(ctx, branch)
	if err != nil {
		return err
	}
	defer unlock()
	if options.check != nil {
		if err := options.check(ctx); err != nil {
			return err
		}
	}
	s, found, err := m.find(branch)
	if err != nil {
		return err
	}
	defer s.Close()
	if !found {
		return s.cleanLeftWorktree(ctx, options)
	}

	options.Worktree, options.Images = options.Worktree || s.Temporary, options.Images || s.Temporary

	e, err := s.Connect(ctx)
	if err != nil {
		if !options.Force || ctx.Err() != nil || s.Engine.Host == s.Engines.Current().Host {
			return err
		}
		s.Console.Warn("no engine answers at %s; whatever is there of project %s is left behind", s.Engine.Host, s.Project)
	} else if err := s.secureWork(ctx, options); err != nil {
		return err
	}
	if options.Worktree && !options.Force && !s.Temporary {
		if err := s.checkWorktreeIsSpare(ctx); err != nil {
			return err
		}
	}
	if e != nil {
		if err := s.removeFromEngine(ctx, e, options); err != nil {
			return err
		}
	}
	if options.Worktree {
		if err := s.removeWorktree(ctx, options.Force); err != nil {
			return err
		}
	}
	return s.forget(ctx)
}

// cleanLeftWorktree removes the worktree that an earlier clean kept.
func (s *Sandbox) cleanLeftWorktree(ctx context.Context, options CleanOptions) error {
	if !options.Worktree || s.Repo.CheckBranchName(ctx, s.Branch) != nil {
		return &NotFoundError{Branch: s.Branch}
	}
	worktree, err := s.openWorktree(ctx)
	if err != nil {
		return err
	}
	if _, noTrash := os.Lstat(s.trash()); worktree == nil && noTrash != nil {
		return &NotFoundError{Branch: s.Branch}
	}
	if s.Base, err = s.BaseBranch(ctx); err != nil {
		return err
	}
	if !options.Force {
		if err := s.checkWorktreeIsSpare(ctx); err != nil {
			return err
		}
	}
	return s.removeWorktree(ctx, options.Force)
}

func (s *Sandbox) secureWork(ctx context.Context, options CleanOptions) error {
	result, err := s.saveWork(ctx)
	if err == nil && len(result.Stranded) > 0 {
		err = fmt.Errorf("%s; copy it out with `docker cp`", strandedText(result.Stranded))
	}
	switch {
	case err == nil || ctx.Err() != nil:
		return err
	case !options.Force:
		return fmt.Errorf("sandbox %q has work that could not be saved, which only --force discards: %w", s.Branch, err)
	}
	s.Console.Warn("discarding work that could not be saved: %v", err)
	return nil
}

func (s *Sandbox) removeFromEngine(ctx context.Context, e *engine.Engine, options CleanOptions) error {
	containers, err := e.Containers(ctx, s.Project)
	if err != nil {
		return err
	}
	// An agent may have worked on since the save, so end it and save again.
	for _, c := range containers {
		if c.OneOff && c.Running {
			if err := e.Remove(ctx, c.ID); err != nil {
				return err
			}
			if err := s.secureWork(ctx, options); err != nil {
				return err
			}
		}
	}
	s.Close()
	defer s.Console.Step("Removing %s", s.Branch)()
	if err := e.Destroy(ctx, s.Project); err != nil || !options.Images {
		return err
	}
	return e.RemoveImages(ctx, s.Project)
}

// forget removes the state last, so that a clean that was cut short can run again.
func (s *Sandbox) forget(ctx context.Context) error {
	if err := errors.Join(s.archive().Unpin(ctx), s.releaseClaim(ctx)); err != nil {
		return err
	}
	if cache, err := store.CacheDir(); err == nil {
		_ = os.Remove(filepath.Join(cache, "decoys", s.ID))
	}
	return os.RemoveAll(s.Dir())
}

func (s *Sandbox) trash() string {
	return filepath.Join(s.Repo.Root, git.WorktreesDir, ".removing-"+s.ID)
}
