package engine

import (
	"context"
	"sync"

	"github.com/docker/docker/api/types/events"
)

// watcher tells when a project's containers may have changed state.
type watcher struct {
	mu      sync.Mutex
	changes map[string]chan struct{}
}

func (e *Engine) watch(ctx context.Context, project string) *watcher {
	w := &watcher{changes: map[string]chan struct{}{}}
	filter := projectFilter(project)
	filter.Add("type", string(events.ContainerEventType))
	for _, action := range []events.Action{events.ActionStart, events.ActionDie, events.ActionHealthStatus} {
		filter.Add("event", string(action))
	}
	messages, failures := e.api.Events(ctx, events.ListOptions{Filters: filter})
	go func() {
		for {
			select {
			case message := <-messages:
				w.mu.Lock()
				if change := w.changes[message.Actor.ID]; change != nil {
					close(change)
					delete(w.changes, message.Actor.ID)
				}
				w.mu.Unlock()
			case <-failures:
				return
			}
		}
	}()
	return w
}

// next returns a channel that closes at the container's next event.
func (w *watcher) next(id string) <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.changes[id] == nil {
		w.changes[id] = make(chan struct{})
	}
	return w.changes[id]
}
