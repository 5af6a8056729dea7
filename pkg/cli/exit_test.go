package cli

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
)

func TestOutcome(t *testing.T) {
	conflict := &gitsync.ConflictError{Paths: []string{"a.txt"}}
	for name, c := range map[string]struct {
		err     error
		code    int
		message string
	}{
		"done":            {nil, 0, ""},
		"failed":          {errors.New("broken"), 1, "broken"},
		"declined":        {event.ErrCancelled, 1, "cancelled"},
		"conflict":        {fmt.Errorf("sync: %w", conflict), 3, "a.txt"},
		"paused":          {&gitsync.PausedError{}, 3, "sync is paused"},
		"usage":           {between(0, 0)(&cobra.Command{Use: "list"}, []string{"x"}), 125, `unexpected argument "x"`},
		"interrupted":     {fmt.Errorf("pull: %w", context.Canceled), 130, ""},
		"child's wins":    {childExit(errors.Join(conflict, &engine.ExitError{Code: 42})), 42, ""},
		"a helper's exit": {fmt.Errorf("hook: %w", &engine.ExitError{Code: 42}), 1, "hook: exit code 42"},
		"a closed pipe":   {interruptible(t.Context(), func(context.Context) error { return syscall.EPIPE }), 130, ""},
	} {
		t.Run(name, func(t *testing.T) {
			code, message := outcome(c.err)
			assert.Equal(t, code, c.code)
			assert.Assert(t, cmp.Contains(message, c.message))
			assert.Equal(t, message == "", c.message == "")
		})
	}
}

func TestFailureWhileWindingUpIsShown(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	code, message := outcome(interruptible(ctx, func(context.Context) error { return errors.New("could not save") }))
	assert.Equal(t, code, 130)
	assert.Equal(t, message, "could not save")
}

func TestWorkThatIgnoresASignalIsGivenUpOn(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	stuck := make(chan error)
	defer close(stuck)
	assert.ErrorContains(t, runWithin(ctx, time.Millisecond, func(context.Context) error { return <-stuck }), "gave up")
}
