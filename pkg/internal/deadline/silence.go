package deadline

import (
	"context"
	"time"
)

// WatchSilence calls onSilence when activity has not been called for limit. A limit of 0 is none.
func WatchSilence(limit time.Duration, onSilence func()) (activity, stop func()) {
	if limit <= 0 {
		return func() {}, func() {}
	}
	timer := time.AfterFunc(limit, onSilence)
	return func() { timer.Reset(limit) }, func() { timer.Stop() }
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
