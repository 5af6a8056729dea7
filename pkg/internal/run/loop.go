// Package run has an agent work on a task, unattended and in rounds, until it is done or reaches a limit.
// Next makes the decisions, and Loop carries them out.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/deadline"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/incomplete"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/launcher"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// Loop works on one task with an agent that is ready.
type Loop struct {
	Session *launcher.Session
	Task    Task
	LogDir  string
	Events  event.Reporter
	// BeforeRound, if set, is called with the task and the progress so far. No other run is then at work.
	BeforeRound func(Task, Progress) error
	// AfterRound, if set, is called once the host has the work of a round that has not failed.
	AfterRound func(context.Context, Progress) error

	progress Progress
	log      *bounded.Log // gets the agent's stream, and the output of Task.Verify
	reply    string       // the agent's last message
}

// Run works in rounds until the agent completes the task. The summary is
// valid beside an error too, and a limit gives an *incomplete.Error.
func (l *Loop) Run(ctx context.Context) (Summary, error) {
	link := l.Session.Link
	denied := link.Stack().WatchDenials(ctx)
	err := l.runLocked(ctx)
	secrets := l.Session.Secrets()
	// Errors of sync quote the names of files and commits, which the agent chose.
	err = secrets.HideError(err)

	summary := Summary{
		Denied: denied(),
		Branch: link.Record().Branch, // it may have been renamed meanwhile
		Agent:  l.Session.Agent.Label(),
		Rounds: l.progress.Round,
		Usage:  l.progress.Usage,
		Reply:  l.reply,
	}
	if l.log != nil {
		summary.Log = l.log.Path
	}
	summary = Ended(ctx, summary, err)
	if l.progress.Start != "" {
		commits, logErr := link.Tree().CommitsSince(context.WithoutCancel(ctx), l.progress.Start)
		summary.Commits = append(summary.Commits, agent.HideInCommits(secrets, commits)...)
		err = errors.Join(err, logErr)
	}
	return summary, err
}

// runLocked keeps other runs off the sandbox, and runs the rounds within the task's time.
func (l *Loop) runLocked(ctx context.Context) error {
	record := l.Session.Link.Record()
	unlock, err := store.TryLock(lockFile(record))
	if err != nil {
		return err
	}
	if unlock == nil {
		return anotherRun(record)
	}
	defer unlock()
	if l.log, err = createLog(l.LogDir, record.ID); err != nil {
		return err
	}
	defer l.log.Close()

	if timeout := l.Task.Timeout; timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, incomplete.AtLimit("timeout", timeout))
		defer cancel()
	}
	err = l.rounds(ctx)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func lockFile(record state.Record) string { return filepath.Join(record.Dir(), "run.lock") }

func anotherRun(record state.Record) error {
	return fmt.Errorf("another run is at work on branch %q; watch it with `docker sandbox attach %[2]s`, "+
		"or open a second agent with `docker sandbox agent %[2]s`", record.Branch, text.Quote(record.Branch))
}

// RefuseIfAtWork fails if a run is in its rounds in the sandbox.
func RefuseIfAtWork(record state.Record) error {
	if store.IsHeld(lockFile(record)) {
		return anotherRun(record)
	}
	return nil
}

// createLog opens a new file for the agent's stream. It outlives the sandbox.
func createLog(dir, sandboxID string) (*bounded.Log, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(dir, sandboxID+"-"+time.Now().Format("20060102-150405")+"-*.log")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return bounded.OpenLog(file.Name())
}

// rounds returns nil once the task is complete.
func (l *Loop) rounds(ctx context.Context) error {
	for {
		result, err := l.round(ctx)
		if err == nil && l.AfterRound != nil {
			err = l.AfterRound(ctx, l.progress)
		}
		if err != nil {
			return err
		}
		step := l.next(result)
		if step.Action == Verify {
			if result.Verification, err = l.verify(ctx); err != nil {
				return err
			}
			step = l.next(result)
		}
		if step.Action != Again {
			return step.Err
		}
	}
}

func (l *Loop) next(result RoundResult) (step Step) {
	l.progress, step = Next(l.Task, l.progress, result)
	if step.Notice != "" {
		l.Events.Say("%s", step.Notice)
	}
	return step
}

// round syncs in, runs the agent and, however that ends, syncs out.
func (l *Loop) round(ctx context.Context) (RoundResult, error) {
	l.progress.Round++
	l.Events.Emit(event.RoundBegan{Round: l.progress.Round, Limit: l.Task.Iterations})
	if l.BeforeRound != nil {
		if err := l.BeforeRound(l.Task, l.progress); err != nil {
			return RoundResult{}, err
		}
	}
	link := l.Session.Link
	synced, err := link.SyncBothWays(ctx)
	if paused := workspace.PausedBySandbox(err); paused != nil {
		l.progress.Feedback = pausedFeedback(paused)
		synced.Sandbox.Head, err = link.Tree().Tip(ctx)
	}
	if err != nil {
		return RoundResult{}, err
	}
	if l.progress.Round == 1 {
		l.progress.Start = synced.Sandbox.Head
	}
	if err := link.PostSyncIn(ctx, false); err != nil {
		return RoundResult{}, err
	}
	before, err := l.Session.Checkpoint(ctx, fmt.Sprint("before round ", l.progress.Round))
	if err != nil {
		return RoundResult{}, err
	}
	askErr := l.ask(ctx)
	if _, lost := errors.AsType[*launcher.LostError](askErr); lost {
		link.Close() // so that a helper container reads the work, if the engine is still there
		_, _ = link.SyncOut(context.WithoutCancel(ctx))
		return RoundResult{}, askErr
	}
	_, syncErr := link.SyncOut(context.WithoutCancel(ctx))
	paused := workspace.PausedBySandbox(syncErr)
	if askErr != nil || syncErr != nil && paused == nil {
		return RoundResult{}, errors.Join(askErr, syncErr)
	}
	after, err := link.SandboxSnapshot(ctx)
	return RoundResult{
		Claimed: signals(l.reply, l.signal()), Blocked: isBlocked(l.reply), Paused: paused,
		Changed: before != after, Uncommitted: after.Dirty(),
	}, err
}

func (l *Loop) signal() string {
	return cmp.Or(strings.TrimSpace(l.Session.Settings().Signal), defaultSignal)
}

// ask gives the agent the round's prompt. It waits out rate limits and outages, which cost no round.
func (l *Loop) ask(ctx context.Context) error {
	prompt := roundPrompt(l.Task, l.progress, l.signal())
	if l.Session.Agent.IsCustom() { // a built-in agent reads the briefing from a file
		prompt += "\n" + l.Session.Briefing()
	}
	for {
		budget, err := budgetLeft(l.Task.MaxCost, l.progress.Usage)
		if err != nil {
			return err
		}
		request := launcher.Request{Prompt: prompt, Idle: l.Task.IdleTimeout, Budget: budget, Log: l.log}
		began := time.Now()
		reply, err := l.Session.Ask(ctx, request)
		l.reply = reply.Text
		l.progress.Usage = agent.AddUsage(l.progress.Usage, reply.Usage)
		if err == nil {
			return nil
		}
		step := l.next(RoundResult{
			Agent: l.Session.Agent.Name(), Err: err, Ended: time.Now(), Took: time.Since(began),
			GotAnswers: reply.Usage.OutputTokens > 0 || reply.Turns > 1,
		})
		if step.Action != Wait {
			return step.Err
		}
		if err := l.wait(ctx, step); err != nil {
			return err
		}
	}
}

// wait brings the work so far to the host, and returns nil when it is time to ask again.
func (l *Loop) wait(ctx context.Context, step Step) error {
	if err := l.Session.Link.SyncOutUnlessPaused(ctx); err != nil {
		return err
	}
	until := time.Now().Add(step.Wait)
	l.Events.Emit(event.RateLimitBegan{Agent: l.Session.Agent.Name(), Outage: step.Outage, Wait: step.Wait, Until: until})
	defer l.Events.Emit(event.RateLimitEnded{})
	return deadline.SleepUntil(ctx, until)
}

// verify runs the task's command. An exit code other than 0 is a result, and not an error.
func (l *Loop) verify(ctx context.Context) (*Verification, error) {
	// The round's last sync may have brought the user's commits in.
	if err := l.Session.Link.PostSyncIn(ctx, false); err != nil {
		return nil, err
	}
	l.Events.Say("Verifying: %s", l.Session.Secrets().Hide(l.Task.Verify))
	output := &bounded.Tail{Limit: 8000}
	defer l.Events.Step("Waiting for that command, whose output goes to %s", l.Events.Path(l.log.Path))()
	err := l.Session.Link.Verify(ctx, workspace.Verification{
		Command: l.Task.Verify, Idle: l.Task.IdleTimeout, Secrets: l.Session.Secrets(),
		Output: io.MultiWriter(output, l.log),
	})
	if _, exited := errors.AsType[*engine.ExitError](err); err != nil && !exited {
		return nil, err
	}
	return &Verification{Failure: err, Output: output.String()}, nil
}
