package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	dockercli "github.com/docker/cli/cli"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/incomplete"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/land"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// The exit codes are a promise to users' scripts.
const (
	exitFailed      = 1
	exitConflict    = 3
	exitIncomplete  = 4
	exitUsage       = 125
	exitInterrupted = 130
)

// childExitError is the failure of a process that the user asked for, whose exit code becomes ours.
type childExitError struct {
	code        int
	outOfMemory bool
	cause       error
}

func (e *childExitError) Error() string { return e.cause.Error() }
func (e *childExitError) Unwrap() error { return e.cause }

// childExit is for the commands that stand in for a process. In any other, a process that fails is an ordinary error.
func childExit(err error) error {
	if exit, ok := errors.AsType[*engine.ExitError](err); ok {
		return &childExitError{code: exit.Code, outOfMemory: exit.OutOfMemory, cause: err}
	}
	return err
}

// outcome is the one place that turns an error into an exit code and a message.
func outcome(err error) (code int, message string) {
	var status dockercli.StatusError
	var limit *incomplete.Error
	var child *childExitError
	switch {
	case err == nil:
		return 0, ""
	case errors.As(err, &status):
		return status.StatusCode, status.Status
	case errors.Is(err, context.Canceled):
		return exitInterrupted, ""
	case errors.As(err, &child) && child.outOfMemory:
		return child.code, err.Error()
	case errors.As(err, &child):
		return child.code, ""
	case workspace.IsSyncStop(err), land.IsConflict(err):
		return exitConflict, err.Error()
	case errors.As(err, &limit):
		return exitIncomplete, err.Error()
	}
	return exitFailed, err.Error()
}

// endingError returns the error with which work that another process did would have ended this command, or nil.
func endingError(record activity.Record) error {
	if record.IsLive() || record.State == activity.Done && record.Ending.Reason != incomplete.NeedsPerson {
		return nil
	}
	codes := map[string]int{"failed": cmp.Or(record.Ending.ExitCode, exitFailed), "conflict": exitConflict, "interrupted": exitInterrupted}
	message := record.Ending.Error
	if record.State == activity.Interrupted {
		message = fmt.Sprintf("%s in sandbox %q was interrupted: %s", record.Name(), record.Branch, message)
	}
	if record.Resumable && record.State != activity.Blocked && !record.Ending.SandboxRemoved {
		message += fmt.Sprintf("\n`docker sandbox run %s --resume` goes on with the task.", text.Quote(record.Branch))
	}
	return dockercli.StatusError{StatusCode: cmp.Or(codes[record.Ending.Reason], exitIncomplete), Status: message}
}

// stillWorking returns the error of a wait that ended before the work did.
func stillWorking(message string) error {
	return dockercli.StatusError{StatusCode: exitIncomplete, Status: message}
}

// windUpLimit is how long a command may go on after a signal, to save work and stop services.
const windUpLimit = 2 * time.Minute

// runWithin returns work's error, or gives up on work when ctx has been over for limit.
func runWithin(ctx context.Context, limit time.Duration, work func(context.Context) error) error {
	ended := make(chan error, 1)
	go func() { ended <- work(ctx) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-ended:
		return err
	case <-time.After(limit):
		return fmt.Errorf("gave up %v after the interrupt, with nothing lost; run the command again to finish it", limit)
	}
}

// interruptible runs work until a signal asks it to wind up. A second signal
// ends the process at once, which every command is made to survive.
func interruptible(parent context.Context, work func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(parent, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop)
	// A closed pipe must fail a write, and not end the process before it has tidied up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	err := runWithin(ctx, windUpLimit, work)
	if frozen, ok := errors.AsType[*engine.FrozenError](err); ok {
		err = frozen // and not once more for each request that it has failed
	}
	if ctx.Err() != nil && err == nil || errors.Is(err, syscall.EPIPE) {
		return context.Canceled
	}
	if ctx.Err() != nil && !errors.Is(err, context.Canceled) && !errors.Is(err, context.Cause(ctx)) {
		return dockercli.StatusError{StatusCode: exitInterrupted, Status: err.Error()}
	}
	return cmp.Or(ctx.Err(), err)
}
