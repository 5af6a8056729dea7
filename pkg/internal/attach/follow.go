// Package attach keeps a sandbox in step with the host while one of our processes is attached to it:
// it syncs commits in mount mode, and applies develop.watch.
package attach

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// pollInterval keeps a commit's way to the other side within two seconds.
const pollInterval = 750 * time.Millisecond

// quietPolls is how often a poll may be left out because a glance shows no change. A glance can miss one.
const quietPolls = 80

// patientPolls is how long another command may hold the sync lock before we wait for it, and so name it.
const patientPolls = 15

// Engine is what running a process and applying develop.watch need.
type Engine interface {
	Exec(ctx context.Context, containerID string, process engine.Process) error
	CopyIn(ctx context.Context, containerID string, files []engine.File) error
	Unpack(ctx context.Context, containerID string, files []engine.File) error
}

// Restarter restarts services with the checks that a request from inside the sandbox needs.
type Restarter interface {
	Restart(ctx context.Context, sandbox state.Record, log io.Writer, services []string, build bool) error
}

// Follower runs work beside the syncing and watching.
type Follower struct {
	Connect   func(context.Context, state.Record) (Engine, error)
	Restarter Restarter
}

// WhileAttached keeps the sandbox in step while work runs.
func (f *Follower) WhileAttached(ctx context.Context, link *workspace.Link, work func() error) error {
	stopWatching := f.startWatching(ctx, link, link.Events())
	defer stopWatching()
	return followCommits(ctx, link, watchingCover(ctx, link, work))
}

func watchingCover(ctx context.Context, link *workspace.Link, work func() error) func() error {
	return func() error { return link.WatchCover(ctx, work) }
}

// WhileOnTerminal is WhileAttached for work that draws on the terminal. Notices wait for its
// end, and a problem of develop.watch is shown only if it has lasted until then.
func (f *Follower) WhileOnTerminal(ctx context.Context, link *workspace.Link, work func() error) error {
	stopWatching := f.startWatching(ctx, link, event.Reporter{})
	err := followCommitsSilently(ctx, link, watchingCover(ctx, link, work))
	for _, problem := range stopWatching() {
		link.Events().Warn("%v", problem)
	}
	return err
}

var errNotRun = errors.New("the command has not been run, since the sandbox had to be stopped")

// ExecSynced checks the cover of .git, and runs a user's process in a service.
// In mount mode, commits are synced before, during and after it.
// The process's own exit code wins over a failed sync.
func (f *Follower) ExecSynced(ctx context.Context, link *workspace.Link, service string, process engine.Process) error {
	awaitCoverCheck := link.BeginCoverCheck(ctx)
	defer awaitCoverCheck()
	containerID, err := link.Stack().Running(ctx, service)
	if err != nil {
		return err
	}
	e, err := f.Connect(ctx, link.Record())
	if err != nil {
		return err
	}
	defer link.MarkShell(service)()
	process = link.InUsersZone(service, process)
	run := func() error {
		if awaitCoverCheck() {
			return errNotRun
		}
		return link.WatchCover(ctx, func() error { return e.Exec(ctx, containerID, process) })
	}
	if link.Record().Mode != config.Mount {
		return run()
	}
	var syncer *gitsync.Syncer
	if service == names.Workspace {
		syncer, err = link.SyncerIn(ctx, containerID)
	} else if syncer, err = link.LiveSyncer(ctx); err != nil {
		return run() // only the workspace can commit, and it is down
	}
	if err != nil {
		return err
	}
	// Only a warning, since the user may be here to repair whatever makes this fail.
	before := syncUnasked(ctx, link, syncer.Follow)
	if awaitCoverCheck() {
		return errNotRun
	}
	if before != nil && ctx.Err() == nil {
		link.Events().Warn("%v", before)
	}
	follow := followCommits
	if process.TTY != nil {
		follow = followCommitsSilently
	}
	runErr := follow(ctx, link, run)
	if _, lost := errors.AsType[*workspace.CoverLostError](runErr); lost {
		return runErr
	}
	after := syncUnasked(context.WithoutCancel(ctx), link, syncer.Out)
	if after != nil && runErr != nil {
		if _, down := link.Stack().Running(context.WithoutCancel(ctx), names.Workspace); down != nil {
			link.Events().Say("The sandbox has been stopped, which ended this command.")
			return runErr
		}
	}
	_, paused := errors.AsType[*gitsync.PausedError](after)
	switch {
	case paused && before != nil && before.Error() == after.Error():
		return runErr
	case after != nil && (runErr != nil || paused):
		link.Events().Warn("%v", after)
		return runErr
	}
	return errors.Join(runErr, after)
}

// syncUnasked is for a sync that the user has not asked for. It shows only if it is slow.
func syncUnasked(ctx context.Context, link *workspace.Link, sync func(context.Context) (gitsync.Result, error)) error {
	done := link.Events().SlowStep("Syncing")
	result, err := sync(ctx)
	done()
	return link.Report(ctx, link.Events(), result, err)
}

// followCommits syncs commits while work runs, and says once why sync has stopped.
func followCommits(ctx context.Context, link *workspace.Link, work func() error) error {
	lastStop, busyPolls := "", 0
	return pollWhile(ctx, link, work, func(syncer *gitsync.Syncer) bool {
		// Another command's sync does this one's work too.
		busyPolls++
		if syncer.Busy() && busyPolls < patientPolls {
			return false
		}
		busyPolls = 0
		result, err := syncer.Follow(context.WithoutCancel(ctx))
		err = link.Report(ctx, link.Events(), result, err)
		if !workspace.IsSyncStop(err) {
			lastStop = "" // any other failure is reported by the sync at the end, if it lasts
		} else if err.Error() != lastStop {
			lastStop = err.Error()
			link.Events().Warning(lastStop)
		}
		return err == nil || workspace.IsSyncStop(err)
	})
}

// followCommitsSilently holds its notices until work ends. It leaves failures to the sync at the end,
// and never waits for the sync lock, since a wait is announced.
func followCommitsSilently(ctx context.Context, link *workspace.Link, work func() error) error {
	var held event.Buffer
	var reportErr error
	err := pollWhile(ctx, link, work, func(syncer *gitsync.Syncer) bool {
		if syncer.Busy() {
			return false
		}
		ctx := context.WithoutCancel(ctx)
		result, err := syncer.Follow(ctx)
		reportErr = cmp.Or(reportErr, link.Report(ctx, link.Events().To(&held), result, nil))
		return err == nil || workspace.IsSyncStop(err)
	})
	for _, e := range held.Take() {
		link.Events().Emit(e.Body)
	}
	return cmp.Or(err, reportErr)
}

// pollWhile calls poll at intervals while work runs. In copy mode it only runs work.
// Once poll reports that it has synced, it is seldom called until either side changes.
func pollWhile(ctx context.Context, link *workspace.Link, work func() error, poll func(*gitsync.Syncer) bool) error {
	if link.Record().Mode != config.Mount {
		return work()
	}
	syncer, err := link.LiveSyncer(ctx)
	if err != nil {
		return err
	}
	stop := make(chan struct{})
	var polling sync.WaitGroup
	polling.Go(func() {
		synced, leftOut := "", 0
		for {
			select {
			case <-stop:
				return
			case <-time.After(pollInterval):
			}
			glance := syncer.Glance(context.WithoutCancel(ctx))
			if glance != "" && glance == synced && leftOut < quietPolls {
				leftOut++
				continue
			}
			synced, leftOut = "", 0
			if poll(syncer) {
				synced = glance
			}
		}
	})
	defer polling.Wait()
	defer close(stop)
	return work()
}
