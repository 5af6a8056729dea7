package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

type loop struct {
	*Session
	Task
	signal   string
	log      io.Writer
	feedback string // why the last claim of completion did not count
	summary  *Summary
}

// rounds returns nil once the task is complete.
func (l *loop) rounds(ctx context.Context) error {
	for unchanged := 0; l.summary.Rounds < l.Iterations; {
		l.summary.Rounds++
		l.Sandbox.Events.Say("Round %d of %d", l.summary.Rounds, l.Iterations)
		before, after, err := l.round(ctx)
		if err != nil {
			return err
		}
		if l.feedback = ""; signals(l.summary.Reply, l.signal) {
			if l.feedback, err = l.objection(ctx, after); err != nil || l.feedback == "" {
				return err
			}
		}
		if unchanged++; before != after {
			unchanged = 0
		}
		switch {
		case l.MaxCost > 0 && l.summary.Cost >= l.MaxCost:
			return LimitReached("max-cost", l.MaxCost)
		case unchanged == 2:
			return &IncompleteError{Reason: "no-change", detail: "two rounds in a row made no change; read the log, and make the prompt more specific"}
		}
	}
	return LimitReached("iterations", l.Iterations)
}

// round syncs in, runs the agent and, however that ends, syncs out.
func (l *loop) round(ctx context.Context) (before, after gitsync.Snapshot, err error) {
	met, err := l.Sandbox.Meet(ctx)
	if err != nil {
		return before, after, err
	}
	if l.summary.Rounds == 1 {
		l.summary.start = met.Sandbox.Head
	}
	if err := l.Sandbox.PostSyncIn(ctx, false); err != nil {
		return before, after, err
	}
	if before, err = l.Sandbox.Peek(ctx); err != nil {
		return before, after, err
	}
	askErr := l.askPatiently(ctx)
	if _, err := l.Sandbox.SyncOut(context.WithoutCancel(ctx)); err != nil || askErr != nil {
		return before, after, errors.Join(askErr, err)
	}
	after, err = l.Sandbox.Peek(ctx)
	return before, after, err
}

// askPatiently waits out rate limits, which cost no round.
func (l *loop) askPatiently(ctx context.Context) error {
	var waits rateLimitWaits
	for {
		ask := Ask{Prompt: l.prompt(), Idle: l.IdleTimeout, Log: l.log}
		if ask.Budget = max(l.MaxCost-l.summary.Cost, 0); l.MaxCost > 0 && ask.Budget == 0 {
			return LimitReached("max-cost", l.MaxCost)
		}
		outcome, err := l.Ask(ctx, ask)
		l.summary.Reply = outcome.Reply
		l.summary.add(outcome.Usage)
		var problem *failure
		var retrying *retryingError
		switch {
		case errors.As(err, &retrying):
			return Incomplete("idle-timeout", fmt.Sprintf("for --idle-timeout %s, %v; check the way to its API, then run it again", l.IdleTimeout, err))
		case errors.Is(err, errIdle):
			return LimitReached("idle-timeout", l.IdleTimeout)
		case errors.Is(err, errBudget):
			return LimitReached("max-cost", l.MaxCost)
		case !errors.As(err, &problem) || problem.kind != failureRateLimit:
			return err
		}
		if err := l.waitOut(ctx, problem, &waits); err != nil {
			return err
		}
	}
}

// objection returns why the work is not complete after all, or "".
func (l *loop) objection(ctx context.Context, work gitsync.Snapshot) (string, error) {
	if l.MustCommit && work.Dirty() {
		l.Sandbox.Events.Say("The agent left uncommitted work")
		// Some of it may be the user's, from before the run.
		return "In the last round you reported the task as done, but left uncommitted work. Commit it. " +
			"Discard only scratch files that you are sure you made yourself.", nil
	}
	if l.Verify == "" {
		return "", nil
	}
	// The round's last sync may have brought the user's commits in.
	if err := l.Sandbox.PostSyncIn(ctx, false); err != nil {
		return "", err
	}
	l.Sandbox.Events.Say("Verifying: %s", l.secrets.Hide(l.Verify))
	output := &bounded.Tail{Limit: 8000}
	err := l.verify(ctx, io.MultiWriter(output, l.log))
	if _, exited := errors.AsType[*engine.ExitError](err); !exited {
		return "", err
	}
	end := strings.TrimSpace(output.String())
	last := strings.Split(end, "\n")
	l.Sandbox.Events.Say("Verification failed with %v\n%s", err, text.Indent(strings.Join(last[max(len(last)-15, 0):], "\n")))
	return fmt.Sprintf("In the last round you reported the task as done, but that command failed with %v. The end of its output:\n\n%s", err, text.Indent(end)), nil
}

// verify runs the task's command, and writes what it prints to output, without secrets.
func (l *loop) verify(ctx context.Context, output io.Writer) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	activity, stopWatching := watchSilence(l.IdleTimeout, func() {
		stop(Incomplete("idle-timeout", fmt.Sprintf("the --verify command printed nothing for --idle-timeout %s; make it end, or raise the limit", l.IdleTimeout)))
	})
	defer stopWatching()
	defer l.Sandbox.Events.Step("Waiting for that command, whose output goes to %s", l.Sandbox.Events.Path(l.summary.Log))()

	stdout, flushStdout := l.secrets.Writer(output, activity)
	stderr, flushStderr := l.secrets.Writer(output, activity)
	defer flushStderr()
	defer flushStdout()
	err := l.Sandbox.Exec(ctx, names.Workspace, engine.Process{Args: []string{"sh", "-c", l.Verify}, Stdout: stdout, Stderr: stderr})
	return cmp.Or(context.Cause(ctx), err)
}
