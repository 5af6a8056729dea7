package agent

import (
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/secret"
)

func TestRateLimitWaitsEnd(t *testing.T) {
	const week = 7 * 24 * time.Hour
	all := func(untilReset time.Duration) (waits []time.Duration) {
		var w rateLimitWaits
		for wait, ok := w.next(untilReset); ok; wait, ok = w.next(untilReset) {
			waits = append(waits, wait)
		}
		return waits
	}
	unknown := all(time.Until(time.Time{}))
	assert.Equal(t, len(unknown), maxRateLimitWaits)
	assert.DeepEqual(t, []time.Duration{unknown[0], unknown[1], unknown[99]}, []time.Duration{5 * time.Second, 10 * time.Second, 15 * time.Minute})
	assert.DeepEqual(t, all(week), []time.Duration{week})
	assert.Equal(t, len(all(time.Until(time.Unix(1<<40, 0)))), 0)
}

// Codex retries a refused connection without end, and prints a line each time.
func TestAnAgentThatOnlyRetriesIsIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var stopped error
		r := newReading(Ask{Idle: 10 * time.Minute}, event.Reporter{}.ToLog(io.Discard), codexParser{}, secret.Set{}, func(cause error) { stopped = cause })
		retryFor := func(minutes int) {
			for range minutes {
				r.onOutput([]byte(`{"type":"error","message":"Reconnecting..."}`))
				time.Sleep(time.Minute)
			}
		}
		retryFor(8)
		r.onOutput([]byte(`{"type":"item.started","item":{"type":"command_execution","command":"ls"}}`))
		retryFor(8)
		assert.NilError(t, stopped)
		retryFor(4)
		assert.Check(t, errors.Is(stopped, errIdle))
		assert.ErrorContains(t, stopped, "Reconnecting...")
	})
}
