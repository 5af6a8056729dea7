package agent

import (
	"context"
	"fmt"
	"time"
)

// These bound a run that has no --timeout.
const (
	maxRateLimitWaits = 100                // about a day, when the agent gives no reset time
	maxRateLimitTime  = 8 * 24 * time.Hour // the longest limits are weekly
)

// rateLimitWaits is the waiting that one prompt has done.
type rateLimitWaits struct {
	count int
	total time.Duration
}

// next returns how long to wait for a limit that the agent expects to last untilReset, or false to give up.
func (w *rateLimitWaits) next(untilReset time.Duration) (time.Duration, bool) {
	wait := max(min(5*time.Second<<min(w.count, 10), 15*time.Minute), untilReset)
	if w.count == maxRateLimitWaits || wait > maxRateLimitTime-w.total {
		return 0, false
	}
	w.count++
	w.total += wait
	return wait, true
}

// waitOut returns nil when it is time to try again after a rate limit.
func (l *loop) waitOut(ctx context.Context, limit *failure, waits *rateLimitWaits) error {
	wait, ok := waits.next(time.Until(limit.resetAt))
	if !ok {
		return fmt.Errorf("the rate limit of %s lasts too long to wait for; run this again when it has ended. It said: %w", l.name, limit)
	}
	if _, err := l.Sandbox.SyncOut(ctx); err != nil {
		return err
	}
	until := time.Now().Add(wait).Format("Jan 2 15:04:05")
	l.Sandbox.Events.Say("%s hit a rate limit; trying again in %s, on %s", l.name, wait.Round(time.Second), until)
	if l.OnPause != nil {
		defer l.OnPause("rate-limited until " + until)()
	}
	return sleep(ctx, wait)
}

func sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
