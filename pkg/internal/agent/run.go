package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// Run works on a task in rounds until the agent completes it. The summary is
// valid beside an error too, and a limit gives an *IncompleteError.
func (s *Session) Run(ctx context.Context, task Task) (Summary, error) {
	summary := Summary{Branch: s.Sandbox.Branch, Agent: s.name}
	if s.command != nil {
		summary.Agent = "command"
	}
	denied := s.Sandbox.WatchDenials(ctx)
	// Errors of sync quote the names of files and commits, which the agent chose.
	err := s.secrets.HideError(s.run(ctx, task, &summary))
	summary.Denied, summary.Branch = denied(), s.Sandbox.Branch // it may have been renamed meanwhile
	summary = summary.Ended(ctx, err)
	if summary.start != "" {
		commits, logErr := s.Sandbox.CommitsSince(context.WithoutCancel(ctx), summary.start)
		commits = HideInCommits(s.secrets, commits)
		summary.Commits, err = append(summary.Commits, commits...), errors.Join(err, logErr)
	}
	return summary, err
}

func (s *Session) run(ctx context.Context, task Task, summary *Summary) error {
	unlock, err := store.TryLock(filepath.Join(s.Sandbox.Dir(), "run.lock"))
	if err != nil {
		return err
	} else if unlock == nil {
		return fmt.Errorf("another run is at work on branch %q; wait for it, or open a second agent with `docker sandbox agent %s`", s.Sandbox.Branch, text.Quote(s.Sandbox.Branch))
	}
	defer unlock()
	log, err := s.createLog()
	if err != nil {
		return err
	}
	defer log.Close()
	summary.Log = log.Name()

	if task.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, task.Timeout, LimitReached("timeout", task.Timeout))
		defer cancel()
	}
	l := &loop{Session: s, Task: task, signal: cmp.Or(strings.TrimSpace(s.config.Agent.Signal), defaultSignal), log: log, summary: summary}
	if err = l.rounds(ctx); errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// createLog opens a new file for the agent's stream. It outlives the sandbox.
func (s *Session) createLog() (*os.File, error) {
	dir := s.Sandbox.LogDir()
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return os.CreateTemp(dir, s.Sandbox.ID+"-"+time.Now().Format("20060102-150405")+"-*.log")
}
