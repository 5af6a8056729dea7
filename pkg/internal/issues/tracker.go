package issues

import (
	"sync"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
)

// tracker is an event.Sink that turns the events of one issue's work into its event.IssueState.
type tracker struct {
	events  event.Reporter
	watcher Watcher // may be nil

	mu              sync.Mutex
	issue           event.IssueState
	beforeRateLimit string // the state to go back to
}

// Emit implements event.Sink.
func (t *tracker) Emit(e event.Event) {
	if t.watcher != nil {
		t.watcher.Emit(e)
	}
	switch body := e.Body.(type) {
	case event.StageBegan:
		t.setState(body.Name)
	case event.PullPublished:
		t.setURL(body.URL)
	case event.RateLimitBegan:
		waiting := "rate-limited until "
		if body.Outage != "" {
			waiting = "waiting for the API until "
		}
		t.update(func() { t.beforeRateLimit, t.issue.State = t.issue.State, waiting+body.End() })
	case event.RateLimitEnded:
		t.update(func() { t.issue.State = t.beforeRateLimit })
	}
}

func (t *tracker) setState(name string) event.IssueState {
	return t.update(func() { t.issue.State = name })
}

// update makes a change, and emits and returns the result.
func (t *tracker) update(change func()) event.IssueState {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
	t.events.Emit(t.issue)
	return t.issue
}

// setURL emits nothing: the address shows with the next state.
func (t *tracker) setURL(url string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.issue.URL = url
}
