package sandbox

import (
	"context"
	"errors"
	"fmt"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
)

// Stop saves unsynced work and removes the containers and networks. The data,
// the worktree and the ports stay.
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
	var saveErr error
	if len(containers) > 0 || s.Mode == config.Copy {
		// The volumes stay, so a failure here loses nothing and need not keep the services up.
		if _, saveErr = s.saveWork(ctx); saveErr != nil {
			saveErr = fmt.Errorf("sandbox %q is stopped with its work still in its volumes, since saving that failed: %w", s.Branch, saveErr)
		}
	}
	s.Close()
	s.keepNetworkLog(ctx, containers)
	defer s.Console.Step("Stopping %s", s.Branch)()
	if err := e.Down(ctx, s.Project); err != nil {
		return err
	}
	return saveErr
}

// saveWork makes sure that the host has all of the sandbox's work. In mount mode
// its commits reach the branch if they can; all else goes under refs/sandbox/.
func (s *Sandbox) saveWork(ctx context.Context) (result gitsync.Result, err error) {
	defer s.Console.Step("Saving the work of %s", s.Branch)()
	err = s.withSyncer(ctx, func(syncer *gitsync.Syncer) (err error) {
		if s.Mode == config.Mount && syncer.Worktree != nil {
			if err := s.tolerate(s.report(syncer.Out(ctx))); err != nil {
				return err
			}
		}
		result, err = syncer.Save(ctx)
		return s.report(result, err)
	})
	if errors.Is(err, errNoData) {
		return result, nil
	}
	return result, err
}
