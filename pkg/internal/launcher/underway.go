package launcher

import (
	"sync"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
)

// How long an early error, such as a bad key, may take to show.
const (
	earlyAfterStart  = 20 * time.Second
	earlyAfterOutput = 8 * time.Second
	// Claude gives an error as its text first.
	earlyAfterText = time.Second
	// Nothing is known of what agent.command prints.
	earlyForCustom = 1500 * time.Millisecond
	// An interactive agent without a prompt can only fail to start, and one with a prompt may tell of an error after its turn.
	earlyWithoutPrompt = 2 * time.Second
)

// underWay emits event.AgentUnderWay once an agent has got past its early errors.
type underWay struct {
	events event.Reporter

	mu    sync.Mutex
	due   time.Time
	timer *time.Timer
	over  bool
}

// within makes the event come after wait at the latest.
func (u *underWay) within(wait time.Duration) {
	u.mu.Lock()
	defer u.mu.Unlock()
	due := time.Now().Add(wait)
	if u.over || u.timer != nil && !due.Before(u.due) {
		return
	}
	if u.timer != nil {
		u.timer.Stop()
	}
	u.due, u.timer = due, time.AfterFunc(wait, func() { u.settle(true) })
}

// postpone makes the event come after wait, even if it was due sooner.
func (u *underWay) postpone(wait time.Duration) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if !u.over && u.timer != nil {
		u.due = time.Now().Add(wait)
		u.timer.Reset(wait)
	}
}

// settle emits the event now or, for an agent that has failed, never. It reports whether that was still open.
func (u *underWay) settle(isUnderWay bool) (wasOpen bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.timer != nil {
		u.timer.Stop()
	}
	if isUnderWay && !u.over {
		u.events.Emit(event.AgentUnderWay{})
	}
	wasOpen, u.over = !u.over, true
	return wasOpen
}

// Emit implements event.Sink, for the events of a built-in agent.
func (u *underWay) Emit(e event.Event) {
	switch e.Body.(type) {
	case event.AgentTool:
		u.settle(true)
	case event.AgentText:
		u.within(earlyAfterText)
	case event.AgentWaiting:
		u.within(earlyWithoutPrompt)
	}
}
