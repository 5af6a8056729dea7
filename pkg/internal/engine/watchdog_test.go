package engine

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
)

func TestCallsFailWhileTheEngineIsSilentAndWorkOnceItAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		thawed := make(chan struct{})
		var said strings.Builder
		w := newWatchdog("unix:///engine", func(ctx context.Context) error {
			select {
			case <-thawed:
			case <-ctx.Done():
			}
			return ctx.Err()
		}, event.Reporter{}.ToLog(&said))
		ticks := make(chan time.Time)
		defer close(ticks)
		go w.run(ticks)
		tick := func(count int) {
			for range count {
				ticks <- time.Time{}
				synctest.Wait()
			}
		}
		call, release := w.guard(t.Context())
		defer release()

		tick(intervalsToGiveUp - 1)
		assert.NilError(t, call.Err())
		tick(1)
		assert.ErrorContains(t, context.Cause(call), "has not answered for 30s")
		tick(intervalsToGiveUp)
		assert.Equal(t, strings.Count(said.String(), "does not answer"), 1)

		close(thawed)
		tick(1)
		later, release := w.guard(t.Context())
		defer release()
		synctest.Wait()
		assert.NilError(t, later.Err())
	})
}
