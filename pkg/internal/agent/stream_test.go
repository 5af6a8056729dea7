package agent

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"gotest.tools/v3/assert"
)

// Codex retries a refused connection without end, and prints a line each time.
func TestAnAgentThatOnlyRetriesIsIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var stopped error
		r := codex.NewStreamReader(StreamOptions{Idle: 10 * time.Minute, Stop: func(cause error) { stopped = cause }})
		retryFor := func(minutes int) {
			for range minutes {
				r.OnOutput([]byte(`{"type":"error","message":"Reconnecting..."}`))
				time.Sleep(time.Minute)
			}
		}
		retryFor(8)
		r.OnOutput([]byte(`{"type":"item.started","item":{"type":"command_execution","command":"ls"}}`))
		retryFor(7)
		time.Sleep(8 * time.Hour) // as the computer does
		retryFor(1)
		assert.NilError(t, stopped)
		retryFor(4)
		assert.Check(t, errors.Is(stopped, ErrIdle))
		assert.ErrorContains(t, stopped, "Reconnecting...")
	})
}
