package sandbox

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// saveWork makes sure that the host has all of the sandbox's work. In mount mode
// its commits reach the branch if they can; all else goes under refs/sandbox/.
func (s *Sandbox) saveWork(ctx context.Context) (result gitsync.Result, err error) {
	defer s.Events.Step("Saving the work of %s", s.Branch)()
	err = s.withSyncer(ctx, func(syncer *gitsync.Syncer) (err error) {
		var outErr error
		if s.Mode == config.Mount && syncer.Worktree != nil {
			result, outErr = syncer.Out(ctx)
			if outErr = s.report(ctx, result, outErr); errors.Is(outErr, store.ErrStillLocked) {
				return outErr
			}
		}
		// Whatever keeps the commits from the branch, such as the user's own git, they can still be saved.
		result, err = syncer.Save(ctx)
		if err == nil && outErr != nil {
			s.Events.Warn("%v", outErr)
		}
		return s.report(ctx, result, err)
	})
	if errors.Is(err, errNoData) {
		return gitsync.Result{}, nil
	}
	return result, err
}

// saveOrRefuse fails unless all the work is saved, or force is set.
func (s *Sandbox) saveOrRefuse(ctx context.Context, force bool) error {
	result, err := s.saveWork(ctx)
	if err == nil && len(result.Stranded) > 0 {
		err = fmt.Errorf("%s; copy it out with `docker cp`", strandedText(result.Stranded))
	}
	return s.refuseUnlessForced(ctx, err, force)
}

func (s *Sandbox) refuseUnlessForced(ctx context.Context, saveErr error, force bool) error {
	switch {
	case saveErr == nil || ctx.Err() != nil:
		return saveErr
	case errors.Is(saveErr, store.ErrStillLocked): // the work can be saved, only not just now
		return saveErr
	case !force:
		return fmt.Errorf("sandbox %q is kept, because its work could not be saved: %w\nCorrect that and run this again; `clean --force` would discard the work", s.Branch, saveErr)
	}
	s.Events.Warn("discarding work that could not be saved: %v", saveErr)
	return nil
}

// stopWritersAndSave must come before anything removes the sandbox's volumes. Stopping
// first leaves no moment in which a commit could follow the last save. After a save,
// check may still refuse.
func (s *Sandbox) stopWritersAndSave(ctx context.Context, e *engine.Engine, containers []engine.Container, force bool, check func() error) error {
	defer s.Events.Step("Saving the work of %s", s.Branch)() // one step for both saves
	saveAndCheck := func() error {
		if err := s.saveOrRefuse(ctx, force); err != nil {
			return err
		}
		return check()
	}
	// A first look, so that a refusal leaves the sandbox running.
	if force {
		s.saveOtherWorktrees(ctx, containers)
	} else if anyRunning(containers) {
		if err := saveAndCheck(); err != nil && !s.hasStoppedSince(ctx, containers) {
			return err
		}
	}
	s.Close()
	if err := e.KillAll(ctx, s.Project); err != nil {
		return err
	}
	err := saveAndCheck()
	if err == nil {
		err = s.refuseUnlessForced(ctx, s.saveOtherModesRepository(ctx, e), force)
	}
	if err != nil && anyRunning(containers) && ctx.Err() == nil {
		return fmt.Errorf("%w\nThe sandbox is stopped now; `docker sandbox start -d %s` starts it again", err, text.Quote(s.Branch))
	}
	return err
}

// hasStoppedSince reports whether the workspace has ended meanwhile, as after a clean that was killed.
func (s *Sandbox) hasStoppedSince(ctx context.Context, before []engine.Container) bool {
	_, now, err := s.containers(ctx)
	_, ran := findContainer(before, names.Workspace)
	_, runs := findContainer(now, names.Workspace)
	return err == nil && ran && !runs
}

// saveOtherWorktrees is for just before the workspace stops, since a helper cannot reach
// the files in its container. It must not keep a sandbox whose git hangs from stopping.
func (s *Sandbox) saveOtherWorktrees(ctx context.Context, containers []engine.Container) {
	if _, running := findContainer(containers, names.Workspace); !running || !gitsync.HasBegun(s.Dir()) {
		return
	}
	limited, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	defer s.Close()
	err := s.withSyncer(limited, func(syncer *gitsync.Syncer) error {
		result, err := syncer.SaveOtherWorktrees(limited)
		return s.report(ctx, result, err)
	})
	if err != nil && ctx.Err() == nil {
		s.Events.Warn("if the sandbox has other git worktrees, their uncommitted files may not be saved: %v", err)
	}
}

// saveOtherModesRepository reads the volume that a sandbox has left from before its record was lost, if it came back in the other mode.
func (s *Sandbox) saveOtherModesRepository(ctx context.Context, e *engine.Engine) error {
	other := &Sandbox{State: s.State, Manager: s.Manager, syncDir: filepath.Join(s.Dir(), "other-mode")}
	other.Mode = map[config.Mode]config.Mode{config.Mount: config.Copy, config.Copy: config.Mount}[s.Mode]
	volumes, err := e.Volumes(ctx, s.Project)
	if err != nil || !slices.Contains(volumes, repositoryMount(s.Project, other.Mode).Source) {
		return err
	}
	err = other.withSyncer(ctx, func(syncer *gitsync.Syncer) error {
		result, err := syncer.Save(ctx)
		if err == nil && len(result.Stranded) > 0 {
			err = errors.New(strandedText(result.Stranded))
		}
		return other.report(ctx, result, err)
	})
	if errors.Is(err, errNoData) {
		return nil
	}
	return err
}
