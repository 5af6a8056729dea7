package publish

import (
	"context"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandbox"
)

// Worker is an agent on one branch that may be given several prompts. The task's
// --timeout and --max-cost hold for all of them together.
type Worker struct {
	Manager *sandbox.Manager
	Branch  string
	Agent   agent.Agent
	Start   sandbox.StartOptions
	Task    agent.Task
	// Summary adds up all the work so far.
	Summary agent.Summary

	session  *agent.Session
	spent    time.Duration
	state    string // the latest that was reported
	onReport func(state string)
	onPull   func(forge.Pull) // told before the wait for checks
}

// sandbox starts the branch's sandbox and readies the agent, if that is not done.
func (w *Worker) sandbox(ctx context.Context) (_ *sandbox.Sandbox, err error) {
	if w.session == nil {
		if w.session, err = w.Agent.Start(ctx, w.Manager, w.Branch, w.Start); err != nil {
			return nil, err
		}
	}
	return w.session.Sandbox, nil
}

// work runs the loop on a prompt.
func (w *Worker) work(ctx context.Context, prompt string) error {
	if _, err := w.sandbox(ctx); err != nil {
		return err
	}
	task := w.Task
	task.Prompt, task.OnPause = prompt, w.reportPause
	if task.MaxCost > 0 {
		if task.MaxCost -= w.Summary.Cost; task.MaxCost <= 0 {
			return agent.LimitReached("max-cost", w.Task.MaxCost)
		}
	}
	if task.Timeout > 0 {
		task.Timeout = max(task.Timeout-w.spent.Truncate(time.Second), time.Second)
	}
	start := time.Now()
	summary, err := w.session.Run(ctx, task)
	w.spent += time.Since(start)
	w.Branch = summary.Branch
	w.Summary = w.Summary.Then(summary)
	return err
}

// Close ends the worker's connections.
func (w *Worker) Close() {
	if w.session != nil {
		w.session.Close()
	}
}

func (w *Worker) reportPause(state string) (resume func()) {
	before := w.state
	w.report(state)
	return func() { w.report(before) }
}

func (w *Worker) report(state string) {
	w.state = state
	if w.onReport != nil {
		w.onReport(state)
	}
}
