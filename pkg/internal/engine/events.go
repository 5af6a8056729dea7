package engine

import (
	"context"
	"sync"
	"time"

	"github.com/docker/compose/v2/pkg/api"
	"github.com/docker/docker/api/types/events"
)

// The pause before Events connects again doubles from the first to the longest.
const (
	firstReconnectPause   = 100 * time.Millisecond
	longestReconnectPause = 2 * time.Second
)

// EventFilter selects containers' events. An empty field selects all.
type EventFilter struct {
	Project string
	Actions []events.Action
	// EndsAtBreak closes the channel when the stream breaks, for a caller that must know at once.
	EndsAtBreak bool
}

// ContainerEvent is something that happened to a container.
type ContainerEvent struct {
	// Reconnected marks a gap in the events, in which any container may have changed. The other fields are then empty.
	Reconnected bool

	ID      string
	Project string
	Service string
	Action  events.Action
}

// Events returns the events that happen after it returns, on a channel that closes when ctx ends.
// If the stream breaks, as when the engine restarts, it connects again and sends a Reconnected event.
func (e *Engine) Events(ctx context.Context, filter EventFilter) <-chan ContainerEvent {
	out := make(chan ContainerEvent)
	send := func(event ContainerEvent) {
		select {
		case out <- event:
		case <-ctx.Done():
		}
	}
	options := filter.listOptions()
	messages, failures := e.api.Events(ctx, options)
	go func() {
		defer close(out)
		for {
			select {
			case message := <-messages:
				send(containerEvent(message))
			case <-failures:
				if filter.EndsAtBreak || !e.awaitAnswer(ctx) {
					return
				}
				messages, failures = e.api.Events(ctx, options)
				send(ContainerEvent{Reconnected: true})
			}
		}
	}()
	return out
}

func (f EventFilter) listOptions() events.ListOptions {
	args := labelFilter()
	if f.Project != "" {
		args = projectFilter(f.Project)
	}
	args.Add("type", string(events.ContainerEventType))
	for _, action := range f.Actions {
		args.Add("event", string(action))
	}
	return events.ListOptions{Filters: args}
}

func containerEvent(message events.Message) ContainerEvent {
	labels := message.Actor.Attributes
	return ContainerEvent{
		ID:      message.Actor.ID,
		Project: labels[api.ProjectLabel],
		Service: labels[api.ServiceLabel],
		Action:  message.Action,
	}
}

// awaitAnswer pings the engine until it answers. It returns false if ctx ends first.
func (e *Engine) awaitAnswer(ctx context.Context) bool {
	for pause := firstReconnectPause; ; pause = min(2*pause, longestReconnectPause) {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(pause):
		}
		if _, err := e.api.Ping(ctx); err == nil {
			return true
		}
	}
}

// stateChanges tells when a project's containers may have changed state.
type stateChanges struct {
	mu      sync.Mutex
	waiting map[string]chan struct{} // by container
}

func (e *Engine) watchStates(ctx context.Context, project string) *stateChanges {
	changes := &stateChanges{waiting: map[string]chan struct{}{}}
	stream := e.Events(ctx, EventFilter{
		Project: project,
		Actions: []events.Action{events.ActionStart, events.ActionDie, events.ActionHealthStatus},
	})
	go func() {
		for event := range stream {
			changes.notify(event)
		}
	}()
	return changes
}

func (c *stateChanges) notify(event ContainerEvent) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, changed := range c.waiting {
		if event.Reconnected || event.ID == id {
			close(changed)
			delete(c.waiting, id)
		}
	}
}

// next returns a channel that closes when the container may next have changed.
func (c *stateChanges) next(id string) <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waiting[id] == nil {
		c.waiting[id] = make(chan struct{})
	}
	return c.waiting[id]
}
