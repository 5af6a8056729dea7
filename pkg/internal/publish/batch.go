package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandbox"
)

// Outcome is how one issue of a batch stands. Its fields are a promise to users' scripts.
type Outcome struct {
	Issue int
	Title string
	// State ends as published, green, skipped, failed or interrupted.
	State string
	URL   string // of the pull request
	agent.Summary

	Err error `json:"-"`
}

// Batch gives each issue a branch, a sandbox and a pull request of its own.
type Batch struct {
	*Upstream
	// Template is copied for each issue. Its Branch is not used.
	Template Worker
	Options  Options
	Parallel int
	// OnChange is told, from any goroutine, each new state of the nth issue.
	OnChange func(n int, outcome Outcome)
}

func issueBranch(number int) string { return fmt.Sprint("issue-", number) }

// Run works on the issues. One's failure does not stop the others.
func (b Batch) Run(ctx context.Context, issues []forge.Issue) ([]Outcome, error) {
	m := b.Template.Manager
	if err := b.transfer(ctx, m.Events, func(ctx context.Context) error { return m.Fetch(ctx, b.remote) }); err != nil {
		return nil, fmt.Errorf("issues start from the remote's newest %s, which cannot be fetched: %w", b.base, err)
	}
	if err := os.MkdirAll(m.LogDir(), 0o700); err != nil {
		return nil, err
	}
	outcomes := make([]Outcome, len(issues))
	for n, issue := range issues {
		outcomes[n] = Outcome{Issue: issue.Number, Title: issue.Title, State: "queued", Summary: agent.Summary{Branch: issueBranch(issue.Number)}}
		b.OnChange(n, outcomes[n])
	}
	var group errgroup.Group
	group.SetLimit(b.Parallel)
	for n, issue := range issues {
		group.Go(func() error {
			outcome := &outcomes[n]
			report := func(state string) {
				outcome.State = state
				b.OnChange(n, *outcome)
			}
			outcome.Err = b.runIssue(ctx, issue, outcome, report)
			if outcome.Summary = outcome.Ended(ctx, outcome.Err); outcome.Err != nil && ctx.Err() != nil {
				report("interrupted")
			} else if outcome.Err != nil {
				report("failed")
			}
			return nil
		})
	}
	return outcomes, group.Wait()
}

func (b Batch) runIssue(ctx context.Context, issue forge.Issue, outcome *Outcome, report func(string)) (err error) {
	pull, taken, err := b.taken(ctx, issue)
	if outcome.URL = pull.URL; err != nil {
		return err
	}
	// Our own pull request whose sandbox is still there was cut short before its end.
	unfinished := taken && pull.Branch == outcome.Branch && b.Template.Manager.HasTraces(pull.Branch)
	if (taken || !issue.Open) && !unfinished {
		report("skipped")
		return nil
	}

	log, err := os.OpenFile(filepath.Join(b.Template.Manager.LogDir(), outcome.Branch+".log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	worker := b.Template
	worker.Manager, worker.Branch, worker.onReport = worker.Manager.Quiet(log), outcome.Branch, report
	worker.Start.Yes, worker.Start.NoFetch, worker.Start.From = true, true, cmp.Or(worker.Start.From, git.RemoteRef(b.remote, b.base))
	defer func() {
		worker.Close()
		outcome.Summary = worker.Summary
		outcome.Branch, outcome.Log = worker.Branch, log.Name()
		if err != nil {
			worker.Manager.Events.Say("%v", err)
		}
	}()

	if !taken || b.Options.Wait && !pull.Merged {
		if err := b.ship(ctx, &worker, issue, taken, outcome); err != nil {
			return err
		}
	}
	report("cleaning")
	worker.Close()
	err = worker.Manager.Clean(ctx, worker.Branch, sandbox.CleanOptions{Worktree: true, Images: true})
	if _, missing := errors.AsType[*sandbox.NotFoundError](err); err != nil && !missing {
		return fmt.Errorf("it is published, but its sandbox is kept: %w", err)
	}
	if b.Options.Wait {
		report("green")
	} else {
		report("published")
	}
	return nil
}

func (b Batch) ship(ctx context.Context, worker *Worker, issue forge.Issue, resolved bool, outcome *Outcome) error {
	worker.report("starting")
	s, err := worker.sandbox(ctx)
	if err == nil && !resolved {
		err = b.resolve(ctx, worker, issue)
	}
	if err != nil {
		return err
	}
	worker.report("publishing")
	options := b.Options
	options.Issues = []int{issue.Number}
	worker.onPull = func(pull forge.Pull) { outcome.URL = pull.URL }
	pull, err := b.Ship(ctx, s, worker, options)
	outcome.URL = cmp.Or(pull.URL, outcome.URL)
	return err
}
