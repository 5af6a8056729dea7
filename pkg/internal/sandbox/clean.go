package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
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
	s, found, err := m.openOrNew(ctx, branch)
	if err != nil && (s == nil || !options.Force || ctx.Err() != nil) {
		return err
	}
	defer s.Close()
	if err != nil {
		if done, err := s.overrideRecord(ctx, err); done || err != nil {
			return err
		}
	}
	if !found {
		return s.cleanLeftWorktree(ctx, options)
	}
	options.Worktree, options.Images = options.Worktree || s.Temporary, options.Images || s.Temporary
	if err := s.spareSharedWorktree(ctx, &options); err != nil {
		return err
	}
	e, containers, err := s.containers(ctx)
	if err == nil {
		err = s.removeFromEngine(ctx, e, containers, options)
	} else if options.Force && s.isOutOfReach(ctx, err) {
		s.Events.Warn("the engine that was at %s is out of reach; whatever is there of project %s is left behind", s.Engine.Host, s.Project)
		err = nil
	}
	if err != nil {
		return err
	}
	if options.Worktree {
		if err := s.removeWorktree(ctx, options.Force); err != nil {
			return err
		}
	}
	return s.forget(ctx)
}

// isOutOfReach tells an engine that may be gone for good from the current one being down.
func (s *Sandbox) isOutOfReach(ctx context.Context, connectErr error) bool {
	_, replaced := errors.AsType[*OtherEngineError](connectErr)
	return ctx.Err() == nil && (replaced || errors.Is(connectErr, errEngineUnknown) || s.Engine.Host != s.Engines.Current().Host)
}

// overrideRecord is what --force does about a record that cannot be used or repaired.
// It goes by the engine, so the work is still saved. done means that only the record could be removed.
func (s *Sandbox) overrideRecord(ctx context.Context, cause error) (done bool, err error) {
	if s.Problem == nil {
		return false, cause
	}
	if err = cause; !s.Repairable() {
		err = s.rebuildState(ctx)
	}
	if err == nil || !s.isOutOfReach(ctx, err) {
		return false, err
	}
	s.Events.Warn("%v\nOnly the record is removed; the worktree and whatever an engine has of project %s are left behind", err, s.Project)
	return true, s.forget(ctx)
}

// spareSharedWorktree keeps clean from deleting a worktree that another sandbox uses too.
func (s *Sandbox) spareSharedWorktree(ctx context.Context, options *CleanOptions) error {
	if !options.Worktree || !s.ownsWorktree() {
		return nil
	}
	states, err := s.States(ctx)
	at := slices.IndexFunc(states, func(other State) bool { return other.ID != s.ID && other.worktreeIn(s.Repo.Root) == s.Worktree() })
	if err != nil || at < 0 {
		return err
	}
	if !options.Force && !s.Temporary {
		return fmt.Errorf("%s is also the worktree of sandbox %q; clean that first, or leave out --worktree", shortPath(s.Worktree()), states[at].Branch)
	}
	s.Events.Say("Keeping branch %q and %s, which sandbox %q uses.", s.Branch, shortPath(s.Worktree()), states[at].Branch)
	options.Worktree = false
	return nil
}

// cleanLeftWorktree removes the worktree that an earlier clean kept.
func (s *Sandbox) cleanLeftWorktree(ctx context.Context, options CleanOptions) error {
	if !options.Worktree || s.Repo.CheckBranchName(ctx, s.Branch) != nil {
		return s.notFound(ctx)
	}
	worktree, err := s.openWorktree(ctx)
	if err != nil {
		return err
	}
	if _, noTrash := os.Lstat(s.trash()); worktree == nil && noTrash != nil {
		return s.notFound(ctx)
	}
	if err := s.spareSharedWorktree(ctx, &options); err != nil || !options.Worktree {
		return err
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

func (s *Sandbox) removeFromEngine(ctx context.Context, e *engine.Engine, containers []engine.Container, options CleanOptions) error {
	if options.Force {
		if err := gitsync.SetAsideNewerState(s.Dir()); err != nil {
			return err
		}
	}
	err := s.stopWritersAndSave(ctx, e, containers, options.Force, func() error {
		if !options.Worktree || options.Force || s.Temporary {
			return nil
		}
		return s.checkWorktreeIsSpare(ctx)
	})
	if err != nil {
		return err
	}
	defer s.Events.Step("Removing %s", s.Branch)()
	if err := e.Destroy(ctx, s.Project); err != nil || !options.Images {
		return err
	}
	return e.RemoveImages(ctx, s.Project)
}

// forget removes the state last, so that a clean that was cut short can run again.
func (s *Sandbox) forget(ctx context.Context) error {
	if err := s.archive().Unpin(ctx); err != nil {
		return err
	}
	if worktree, _ := s.openWorktree(ctx); worktree != nil {
		worktree.UnlockIndex(s.ID) // no later sync would
	}
	// A claim that stays only keeps some ports from being used, and prune removes it.
	if err := s.releaseClaim(ctx); ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		s.Events.Warn("the claim on the sandbox's ports stays: %v", err)
	}
	if cache, err := store.CacheDir(); err == nil {
		_ = os.Remove(filepath.Join(cache, "decoys", s.ID))
	}
	entries, _ := os.ReadDir(s.Dir())
	for _, entry := range entries {
		if file := filepath.Join(s.Dir(), entry.Name()); file != stateFile(s.Repo.CommonDir, s.ID) {
			if err := os.RemoveAll(file); err != nil {
				return err
			}
		}
	}
	return os.RemoveAll(s.Dir())
}

func (s *Sandbox) trash() string {
	return filepath.Join(s.Repo.Root, git.WorktreesDir, ".removing-"+s.ID)
}
