package run

import (
	"cmp"
	"context"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/launcher"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// Worker is an agent on one branch that may be given several prompts.
// The task's --timeout and --max-cost hold for all of them together.
type Worker struct {
	Launcher *launcher.Launcher
	Agent    *agent.Adapter
	Start    start.Request // names the branch, and says how to start its sandbox
	Task     Task
	LogDir   string
	Events   event.Reporter
	// Opened, if set, is called once the sandbox runs. Its error is Open's.
	Opened func(context.Context, *workspace.Link) error
	// BeforeRound and AfterRound are those of each Loop.
	BeforeRound func(Task, Progress) error
	AfterRound  func(context.Context, Progress) error

	session *launcher.Session
	summary Summary
	spent   time.Duration
}

// Branch returns the branch's name as of the last prompt, during which it may have been renamed.
func (w *Worker) Branch() string { return cmp.Or(w.summary.Branch, w.Start.Branch) }

// Summary adds up all the work so far.
func (w *Worker) Summary() Summary {
	summary := w.summary
	summary.Branch = w.Branch()
	return summary
}

// Open starts the branch's sandbox and readies the agent, if that is not done. The link stays the worker's to close.
func (w *Worker) Open(ctx context.Context) (*workspace.Link, error) {
	if w.session != nil {
		return w.session.Link, nil
	}
	session, err := w.Launcher.Start(ctx, w.Agent, w.Start)
	if err != nil {
		return nil, err
	}
	w.session = session
	if w.Opened != nil {
		if err := w.Opened(ctx, session.Link); err != nil {
			return nil, err
		}
	}
	if !w.Start.NoFetch {
		err = session.Link.Tree().RefreshBase(ctx)
	}
	return session.Link, err
}

// HasOpened reports whether Open has started the sandbox.
func (w *Worker) HasOpened() bool { return w.session != nil }

// Work runs the loop on a prompt, in place of the task's own.
func (w *Worker) Work(ctx context.Context, prompt string) error {
	link, err := w.Open(ctx)
	if err != nil {
		return err
	}
	task, err := Remainder(w.Task, w.summary.Usage, w.spent)
	if err != nil {
		return err
	}
	task.Prompt = prompt
	w.Task.Earlier = "" // it is about the first prompt only
	loop := &Loop{
		Session: w.session, Task: task, LogDir: w.LogDir, Events: w.Events.For(link.Record().ID),
		BeforeRound: w.BeforeRound, AfterRound: w.AfterRound,
	}
	began := time.Now()
	summary, err := loop.Run(ctx)
	w.spent += time.Since(began)
	w.summary = combine(w.summary, summary)
	return err
}

// Remainder returns task with the money and the time that earlier prompts have left.
func Remainder(task Task, usage agent.Usage, spent time.Duration) (_ Task, err error) {
	if task.Timeout > 0 {
		task.Timeout = max(task.Timeout-spent.Truncate(time.Second), time.Second)
	}
	task.MaxCost, err = budgetLeft(task.MaxCost, usage)
	return task, err
}

// Close ends the worker's connections. The sandbox goes on running.
func (w *Worker) Close() {
	if w.session != nil {
		w.session.Link.Close()
	}
}

// RenameCommits has the summary name commits by the ids that they were given since, as by signing.
func (w *Worker) RenameCommits(renamed map[git.ID]git.ID) {
	for i, commit := range w.summary.Commits {
		w.summary.Commits[i].ID = cmp.Or(renamed[commit.ID], commit.ID)
	}
}

// ForgetCommitsSince drops from the summary the commits after the first count, which are no longer on the branch.
func (w *Worker) ForgetCommitsSince(count int) { w.summary.Commits = w.summary.Commits[:count] }
