package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/mattn/go-runewidth"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/publish"
)

// runIssues gives each selected issue a branch and a pull request.
func (a *app) runIssues(ctx context.Context, worker publish.Worker, options runOptions) error {
	console := worker.Manager.Events
	upstream, err := publish.Open(ctx, worker.Manager, forges(), options.assignment.Options)
	if err != nil {
		return err
	}
	issues, err := upstream.Select(ctx, console, options.assignment.Selection)
	if err != nil {
		return err
	}
	if len(issues) == 0 {
		console.Say("No open issue has the label %q.", options.assignment.Selection.Label)
		return nil
	}
	header := []string{"ISSUE", "STATE", "TITLE", "PULL REQUEST"}
	board := a.console().Board(header...)
	outcomes, err := publish.Batch{
		Upstream: upstream, Template: worker, Options: options.assignment.Options, Parallel: options.parallel,
		OnChange: func(n int, outcome publish.Outcome) { board.Set(n, issueRow(outcome)...) },
	}.Run(ctx, issues)
	board.Close()
	if err != nil {
		return err
	}

	for _, outcome := range outcomes {
		if advice := gateway.Advice(outcome.Denied); advice != "" && options.format != formatJSON {
			console.Say("Issue #%d: %s", outcome.Issue, advice)
		}
		if outcome.Err != nil && ctx.Err() == nil {
			err = errors.Join(err, a.issueFailure(outcome))
		}
	}
	return errors.Join(err, printRows(a.Out(), options.format, outcomes, header, issueRow))
}

func issueRow(outcome publish.Outcome) []string {
	return []string{fmt.Sprint("#", outcome.Issue), outcome.State, runewidth.Truncate(outcome.Title, 40, "…"), outcome.URL}
}

func (a *app) issueFailure(outcome publish.Outcome) error {
	if outcome.Log == "" {
		return fmt.Errorf("issue #%d: %w", outcome.Issue, outcome.Err)
	}
	return fmt.Errorf("issue #%d: %w\n  Its log is %s. Look around with `docker sandbox shell %s`; the same command tries again",
		outcome.Issue, outcome.Err, a.events().Path(outcome.Log), outcome.Branch)
}
