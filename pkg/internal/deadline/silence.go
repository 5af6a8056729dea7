package deadline

import (
	"context"
	"sync/atomic"
	"time"
)

// WatchSilence calls onSilence when activity has not been called for limit. A limit of 0 is none.
// Time in which the computer slept, or this process was suspended, does not count.
func WatchSilence(limit time.Duration, onSilence func()) (activity, stop func()) {
	if limit <= 0 {
		return func() {}, func() {}
	}
	interval := min(max(limit/10, time.Millisecond), time.Second)
	ticker := time.NewTicker(interval)
	ctx, stop := context.WithCancel(context.Background())
	var silent atomic.Int64
	go func() {
		defer ticker.Stop()
		if countTicks(ctx, ticker.C, &silent, int64(limit/interval)) {
			onSilence()
		}
	}()
	return func() { silent.Store(0) }, stop
}

// countTicks reports whether count passed limit before ctx ended. A sleep of any length gives one tick.
func countTicks(ctx context.Context, ticks <-chan time.Time, count *atomic.Int64, limit int64) bool {
	for {
		select {
		case <-ctx.Done():
			return false
		case <-ticks:
			if count.Add(1) > limit {
				return true
			}
		}
	}
}

// Sleep waits, and returns ctx's cause if that ends first.
func Sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// SleepUntil is Sleep by the wall clock, which unlike a timer goes on while the computer sleeps.
func SleepUntil(ctx context.Context, end time.Time) error {
	for end = end.Round(0); time.Until(end) > 0; {
		if err := Sleep(ctx, min(time.Until(end), 10*time.Second)); err != nil {
			return err
		}
	}
	return nil
}
