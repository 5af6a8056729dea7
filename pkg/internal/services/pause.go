package services

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/containerd/errdefs"
	"golang.org/x/sync/errgroup"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// Pauser pauses and resumes containers.
type Pauser interface {
	Pause(ctx context.Context, containerID string, resumed time.Time) error
	Resume(ctx context.Context, containerID string) error
}

// pauseNote is what is stored of our last pause.
type pauseNote struct {
	// Resumed is zero during the pause, and after a kill.
	Resumed time.Time `json:"resumed,omitzero"`
}

func (s Stack) pauseFile() string { return filepath.Join(s.sandbox.Dir(), "pause.json") }

// Pause is a short pause of some containers. Other commands wait for its end, or end it if this one is killed.
type Pause struct {
	engine Pauser
	file   string
	last   pauseNote
	paused []string
	unlock func()
}

// BeginPause pauses nothing yet. Until End, the caller must not list the stack's containers.
func (s Stack) BeginPause(ctx context.Context, e Pauser) (*Pause, error) {
	unlock, err := store.Lock(ctx, s.pauseFile()+".lock")
	if err != nil {
		return nil, err
	}
	pause := &Pause{engine: e, file: s.pauseFile(), unlock: unlock}
	pause.last, _, _ = store.Read[pauseNote](pause.file) // without it, a pause may only wait longer to begin
	if err := store.Write(pause.file, pauseNote{}); err != nil {
		unlock()
		return nil, err
	}
	return pause, nil
}

// Add pauses containers, unless they have ended.
func (p *Pause) Add(ctx context.Context, containers []engine.Container) error {
	var group errgroup.Group
	for _, c := range containers {
		p.paused = append(p.paused, c.ID)
		group.Go(func() error {
			err := p.engine.Pause(ctx, c.ID, p.last.Resumed)
			if err == nil || errdefs.IsNotFound(err) || errdefs.IsConflict(err) {
				return nil
			}
			return fmt.Errorf("could not pause %s for the copy; stop the sandbox, and try again: %w", c.Service, err)
		})
	}
	return group.Wait()
}

// End resumes them, even after ctx is cancelled.
func (p *Pause) End(ctx context.Context) error {
	defer p.unlock()
	note := pauseNote{Resumed: time.Now()}
	var group errgroup.Group
	for _, id := range p.paused {
		group.Go(func() error { return p.engine.Resume(ctx, id) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return store.Write(p.file, note)
}

// listAfterPause leaves the containers paused that the user has paused.
func (s Stack) listAfterPause(ctx context.Context, e Engine) ([]engine.Container, error) {
	isOurs := func() bool {
		note, found, _ := store.Read[pauseNote](s.pauseFile())
		return found && note.Resumed.IsZero()
	}
	if isOurs() {
		unlock, err := store.Lock(ctx, s.pauseFile()+".lock")
		if err != nil {
			return nil, err
		}
		defer unlock()
		if isOurs() {
			note := pauseNote{Resumed: time.Now()}
			if err := e.Unpause(ctx, s.sandbox.Project); err != nil {
				return nil, err
			}
			_ = store.Write(s.pauseFile(), note) // a full disk must not fail the command that has resumed them
		}
	}
	return e.Containers(ctx, s.sandbox.Project)
}
