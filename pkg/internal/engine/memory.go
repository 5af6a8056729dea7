package engine

import (
	"context"
	"time"

	"github.com/docker/docker/api/types/events"
	"github.com/docker/docker/api/types/filters"
)

// killedCode is the exit code of a process that got SIGKILL.
const killedCode = 137

// ranOutOfMemory asks the engine's recent events, as a removed container can no longer
// be inspected and a running one does not say. With an execID, only events after its start count.
func (e *Engine) ranOutOfMemory(ctx context.Context, containerID, execID string) bool {
	ctx, stop := context.WithTimeout(ctx, 500*time.Millisecond) // the event can trail the exit
	defer stop()
	filter := filters.NewArgs(filters.Arg("container", containerID), filters.Arg("event", string(events.ActionOOM)), filters.Arg("event", string(events.ActionExecStart)))
	messages, failures := e.api.Events(ctx, events.ListOptions{Since: "1", Filters: filter})
	for started := execID == ""; ; {
		select {
		case message := <-messages:
			if started = started || message.Actor.Attributes["execID"] == execID; started && message.Action == events.ActionOOM {
				return true
			}
		case <-failures:
			return false
		}
	}
}
