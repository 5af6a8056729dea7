package inventory

import (
	"context"
	"fmt"
	"time"

	"github.com/docker/docker/api/types/events"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/deadline"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

const (
	reconnectPause = 500 * time.Millisecond
	// eventLag is how long events are gathered, since a start or a stop sends many. The engine also lists a change a moment late.
	eventLag = 100 * time.Millisecond
	// identityTime bounds the rare question of whether another engine has taken the place of a sandbox's.
	identityTime = 2 * time.Second
)

// watchedEngine has no view until the engine has answered, and none while err is set.
type watchedEngine struct {
	view *engineView
	err  error
}

// engineAt begins to follow an engine, if need be.
func (w *watch) engineAt(ctx context.Context, at engine.Endpoint) *watchedEngine {
	if w.engines[at.Host] == nil {
		w.engines[at.Host] = &watchedEngine{}
		go func() {
			for {
				err := w.followEngine(ctx, at)
				w.send(ctx, func() { w.replaceView(at.Host, watchedEngine{err: err}) })
				if deadline.Sleep(ctx, reconnectPause) != nil {
					return
				}
			}
		}()
	}
	return w.engines[at.Host]
}

func (w *watch) replaceView(host string, now watchedEngine) {
	before := w.engines[host]
	if before.err != nil && now.err != nil { // the first cause stays on show
		return
	}
	*before = now
	w.each(func(_ *watchedRepo, sandbox *watched) {
		if sandbox.record.Engine.Host == host {
			sandbox.isInfoOld, sandbox.need = true, needAll
		}
	})
}

// followEngine sends the engine's containers and then their changes, until it loses the engine.
func (w *watch) followEngine(ctx context.Context, at engine.Endpoint) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	e, err := w.lister.Connect(ctx, at)
	if err != nil {
		return err
	}
	lost := fmt.Errorf("the engine at %s does not answer; start Docker", at.Host)
	stream := e.Events(ctx, engine.EventFilter{EndsAtBreak: true, Actions: []events.Action{
		events.ActionStart, events.ActionDie, events.ActionDestroy, events.ActionHealthStatus, events.ActionPause, events.ActionUnPause,
	}})
	view := &engineView{engine: e, byProject: map[string][]engine.Container{}}
	if view.identity, err = e.Identity(ctx); err != nil || view.askOnce(ctx) != nil {
		return lost
	}
	w.send(ctx, func() { w.replaceView(at.Host, watchedEngine{view: view}) })
	for first := range stream {
		for project := range gatherProjects(first, stream) {
			containers, err := e.Containers(ctx, project)
			if err != nil {
				return lost
			}
			w.send(ctx, func() { w.replaceContainers(view, project, containers) })
		}
	}
	return lost
}

func gatherProjects(first engine.ContainerEvent, stream <-chan engine.ContainerEvent) map[string]bool {
	projects, enough := map[string]bool{first.Project: true}, time.After(eventLag)
	for {
		select {
		case next, isOpen := <-stream:
			if isOpen {
				projects[next.Project] = true
				continue
			}
		case <-enough:
		}
		delete(projects, "")
		return projects
	}
}

func (w *watch) replaceContainers(view *engineView, project string, containers []engine.Container) {
	view.byProject[project] = containers
	w.each(func(_ *watchedRepo, sandbox *watched) {
		if sandbox.record.Project == project {
			sandbox.isInfoOld, sandbox.need = true, needAll
		}
	})
}

func (w *watch) describe(ctx context.Context, repo *watchedRepo, record state.Record) Info {
	if record.Problem != nil {
		return newInfo(repo.lister.States.Repo, record, nil)
	}
	e := w.engineAt(ctx, record.Engine)
	if e.view == nil {
		info := newInfo(repo.lister.States.Repo, record, nil)
		info.State = "unknown"
		return info
	}
	ctx, cancel := context.WithTimeout(ctx, identityTime)
	defer cancel()
	return repo.lister.describe(ctx, e.view, repo.lister.States.Repo, record)
}
