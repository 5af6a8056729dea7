// Package deadline keeps a wait for someone else from being silent or endless.
package deadline

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// noticeAfter is how long a wait may last before the user is told of it.
const noticeAfter = 15 * time.Second

// Wait is a wait for a server or a program.
type Wait struct {
	For    string // its name in messages
	Limit  time.Duration
	Advice string              // what to do when the limit is reached
	Notify func(notice string) // may be nil
}

// ExceededError is a Wait that reached its limit.
type ExceededError struct{ wait Wait }

func (e *ExceededError) Error() string {
	return fmt.Sprintf("gave up on %s after %s; %s", e.wait.For, e.wait.Limit, e.wait.Advice)
}

// Start returns a context whose cause, at the limit, is an *ExceededError. Call done when the wait is over.
func (w Wait) Start(parent context.Context) (_ context.Context, done func()) {
	ctx, cancel := context.WithTimeoutCause(parent, w.Limit, &ExceededError{w})
	notice := time.AfterFunc(noticeAfter, func() {
		if w.Notify != nil && ctx.Err() == nil {
			w.Notify(fmt.Sprintf("Still waiting for %s, for at most %s", w.For, w.Limit))
		}
	})
	return ctx, func() {
		notice.Stop()
		cancel()
	}
}

// Do runs work, which must return when its context ends.
func (w Wait) Do(parent context.Context, work func(context.Context) error) error {
	ctx, done := w.Start(parent)
	defer done()
	err := work(ctx)
	if exceeded, ok := errors.AsType[*ExceededError](context.Cause(ctx)); ok && err != nil {
		return exceeded
	}
	return err
}
