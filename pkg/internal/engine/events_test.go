package engine

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/docker/compose/v2/pkg/api"
	"github.com/docker/docker/api/types/events"
	"gotest.tools/v3/assert"
)

// eventServer is an engine that streams the events that a test gives it.
type eventServer struct {
	filters      chan string // of each subscription
	messages     chan events.Message
	hangUp       chan struct{}
	refusedPings atomic.Int32 // how many are still to be refused
}

func startEventServer(t *testing.T) (*eventServer, *Engine) {
	t.Helper()
	server := &eventServer{filters: make(chan string, 10), messages: make(chan events.Message), hangUp: make(chan struct{})}
	pool := scriptedPool(t, server.serve)
	e, err := pool.Connect(t.Context(), pool.Current())
	assert.NilError(t, err)
	return server, e
}

func (s *eventServer) serve(w http.ResponseWriter, r *http.Request) {
	if !strings.HasSuffix(r.URL.Path, "/events") {
		if s.refusedPings.Add(-1) >= 0 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		return
	}
	s.filters <- r.FormValue("filters")
	for {
		_ = http.NewResponseController(w).Flush()
		select {
		case message := <-s.messages:
			_ = json.NewEncoder(w).Encode(message)
		case <-s.hangUp:
			return
		case <-r.Context().Done():
			return
		}
	}
}

func (s *eventServer) emit(id string, action events.Action) {
	labels := map[string]string{api.ProjectLabel: "shop", api.ServiceLabel: "db"}
	s.messages <- events.Message{Action: action, Actor: events.Actor{ID: id, Attributes: labels}}
}

func TestEventsGoOnAfterTheEngineRestarts(t *testing.T) {
	server, e := startEventServer(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stream := e.Events(ctx, EventFilter{Project: "shop", Actions: []events.Action{events.ActionStart}})

	const filter = `{"event":{"start":true},"label":{"com.docker.compose.project=shop":true},"type":{"container":true}}`
	assert.Equal(t, len(server.filters), 1, "it returned before it had subscribed")
	assert.Equal(t, <-server.filters, filter)
	server.emit("one", events.ActionStart)
	assert.Equal(t, <-stream, ContainerEvent{ID: "one", Project: "shop", Service: "db", Action: events.ActionStart})

	server.refusedPings.Store(3)
	server.hangUp <- struct{}{}
	assert.Equal(t, <-stream, ContainerEvent{Reconnected: true})
	assert.Check(t, server.refusedPings.Load() < 0, "it reconnected before the engine answered")
	assert.Equal(t, <-server.filters, filter)
	server.emit("two", events.ActionStart)
	assert.Equal(t, (<-stream).ID, "two")

	cancel()
	_, open := <-stream
	assert.Check(t, !open)
}

func TestAnEmptyEventFilterSelectsEveryContainer(t *testing.T) {
	server, e := startEventServer(t)
	e.Events(t.Context(), EventFilter{})
	assert.Equal(t, <-server.filters, `{"type":{"container":true}}`)
}

func TestAnEventWakesItsContainersWaiterAndAReconnectionWakesAll(t *testing.T) {
	server, e := startEventServer(t)
	changes := e.watchStates(t.Context(), "shop")
	one, two := changes.next("one"), changes.next("two")

	server.emit("one", events.ActionDie)
	<-one
	assert.Equal(t, changes.next("two"), two, "another container's waiter was woken")

	server.hangUp <- struct{}{}
	<-two
}
