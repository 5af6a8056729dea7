package deadline

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"gotest.tools/v3/assert"
)

func TestASleepOfTheComputerIsNoSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ticks := make(chan time.Time)
		var count atomic.Int64
		var isSilent atomic.Bool
		go func() { isSilent.Store(countTicks(t.Context(), ticks, &count, 2)) }()
		ticks <- time.Now()
		time.Sleep(8 * time.Hour)
		ticks <- time.Now()
		synctest.Wait()
		assert.Check(t, !isSilent.Load())
		ticks <- time.Now()
		synctest.Wait()
		assert.Check(t, isSilent.Load())
	})
}
