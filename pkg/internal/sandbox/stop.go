package sandbox

import (
	"context"
	"fmt"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
)

// Stop stops all that runs in the sandbox, saves its unsynced work, and removes the
// containers and networks. The data, the worktree and the ports stay.
func (s *Sandbox) Stop(ctx context.Context) error {
	unlock, err := s.lock(ctx, s.Branch)
	if err != nil {
		return err
	}
	defer unlock()
	e, containers, err := s.containers(ctx)
	if err != nil {
		return err
	}
	s.Close()
	s.keepNetworkLog(ctx, containers)
	defer s.Events.Step("Stopping %s", s.Branch)()
	if anyRunning(containers) {
		s.saveOtherWorktrees(ctx, containers)
		if err := e.StopAll(ctx, s.Project); err != nil {
			return err
		}
	}
	var saveErr error
	if len(containers) > 0 || s.Mode == config.Copy {
		// The volumes stay, so a failure here loses nothing.
		if _, saveErr = s.saveWork(ctx); saveErr != nil {
			saveErr = fmt.Errorf("sandbox %q is stopped with its work still in its volumes, since saving that failed: %w", s.Branch, saveErr)
		}
	}
	if err := e.Down(ctx, s.Project); err != nil {
		return err
	}
	return saveErr
}

func anyRunning(containers []engine.Container) bool {
	return slices.ContainsFunc(containers, func(c engine.Container) bool { return c.Running })
}
