package sandbox

import (
	"context"
	"errors"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// followInterval keeps a commit's way to the other side within two seconds.
const followInterval = 750 * time.Millisecond

// Visit runs a user's process in a service. In mount mode, commits are synced
// before, during and after it. The process's own exit code wins over a failed sync.
func (s *Sandbox) Visit(ctx context.Context, service string, process engine.Process) error {
	e, id, err := s.Running(ctx, service)
	if err != nil {
		return err
	}
	if s.Mode != config.Mount {
		return e.Exec(ctx, id, process)
	}
	var syncer *gitsync.Syncer
	if service == names.Workspace {
		syncer, err = s.attachSyncer(ctx, e, id)
	} else if syncer, err = s.liveSyncer(ctx); err != nil {
		return e.Exec(ctx, id, process) // only the workspace can commit, and it is down
	}
	if err != nil {
		return err
	}
	// The user may be here to repair whatever makes this fail.
	before := s.syncQuietly(ctx, syncer.Follow)
	if before != nil && ctx.Err() == nil {
		s.Events.Warn("%v", before)
	}
	runErr := s.followCommits(ctx, process.TTY != nil, func() error { return e.Exec(ctx, id, process) })
	after := s.syncQuietly(context.WithoutCancel(ctx), syncer.Out)
	if _, paused := errors.AsType[*gitsync.PausedError](after); paused && before != nil && before.Error() == after.Error() {
		return runErr
	} else if after != nil && (runErr != nil || paused) {
		s.Events.Warn("%v", after)
		return runErr
	}
	return errors.Join(runErr, after)
}

// syncQuietly is for a sync that the user has not asked for. It shows only if it is slow.
func (s *Sandbox) syncQuietly(ctx context.Context, sync func(context.Context) (gitsync.Result, error)) error {
	done := s.Events.SlowStep("Syncing")
	result, err := sync(ctx)
	done()
	return s.report(ctx, result, err)
}

// Following keeps the sandbox in step with the host while work runs: its commits
// in mount mode, and its services by develop.watch. With hold set, notices wait
// for the end, as work is drawing on the terminal.
func (s *Sandbox) Following(ctx context.Context, hold bool, work func() error) error {
	return s.watching(ctx, hold, func() error { return s.followCommits(ctx, hold, work) })
}

func (s *Sandbox) followCommits(ctx context.Context, hold bool, work func() error) error {
	if s.Mode != config.Mount {
		return work()
	}
	syncer, err := s.liveSyncer(ctx)
	if err != nil {
		return err
	}
	stop, stopped := make(chan struct{}), make(chan struct{})
	var held gitsync.Result
	go func() {
		defer close(stopped)
		for last, busyPolls := "", 0; ; {
			select {
			case <-stop:
				return
			case <-time.After(followInterval):
			}
			// Another command's sync does this one's work too. Only one that seems stuck is waited for, and named.
			if busyPolls++; syncer.Busy() && (hold || busyPolls < 15) {
				continue
			}
			busyPolls = 0
			result, err := syncer.Follow(context.WithoutCancel(ctx))
			if hold {
				held.Saved, held.Warnings = append(held.Saved, result.Saved...), append(held.Warnings, result.Warnings...)
				held.Recreated = held.Recreated || result.Recreated
				continue
			}
			// Any other failure is reported by the sync at the end, if it lasts.
			if err := s.report(ctx, result, err); !IsSyncStop(err) {
				last = ""
			} else if err.Error() != last {
				last = err.Error()
				s.Events.Warn("%s", last)
			}
		}
	}()
	err = work()
	close(stop)
	<-stopped
	return s.report(context.WithoutCancel(ctx), held, err)
}
