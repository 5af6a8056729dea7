package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/incomplete"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/issues"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/run"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/supervisor"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// runPrinter prints the results of runs, in this process or for another.
type runPrinter struct {
	out    io.Writer
	events event.Reporter
	format format
	// onSwarm means that the issues' sandboxes were elsewhere, and are gone.
	onSwarm bool
}

// carryOut does a job in this process, and prints its results.
func (p runPrinter) carryOut(ctx context.Context, s *supervisor.Supervisor, job supervisor.Job) error {
	if job.IsBatch() {
		outcomes, err := s.RunBatch(ctx, job)
		if len(outcomes) == 0 {
			return err
		}
		return p.printBatch(ctx, outcomes)
	}
	result, err := s.Run(ctx, job)
	switch {
	case result.Reason == "": // no agent could be chosen
		return err
	case job.OnlyPublish && job.Resumed == nil && result.Reason != run.ReasonBlocked: // publish prints only the address
		result.Rounds = 0
	}
	return errors.Join(err, p.printResult(result))
}

func (p runPrinter) printResult(summary supervisor.Result) error {
	if p.format == formatJSON {
		return printJSON(p.out, summary)
	}
	if summary.URL != "" {
		defer fmt.Fprintln(p.out, summary.URL)
	}
	if summary.Rounds == 0 {
		return nil
	}
	verdict := "Completed"
	if !summary.Completed {
		verdict = "Stopped (" + summary.Reason + ")"
	}
	fmt.Fprintf(p.out, "%s after %s, with %s on %s\n",
		verdict, text.Count(summary.Rounds, "round"), text.Count(len(summary.Commits), "commit"), summary.Branch)
	for _, commit := range summary.Commits {
		fmt.Fprintf(p.out, "  %s %s\n", commit.ID.Short(), text.Printable(commit.Subject))
	}
	if summary.InputTokens+summary.OutputTokens > 0 {
		fmt.Fprintf(p.out, "Tokens: %d in, %d out\n", summary.InputTokens, summary.OutputTokens)
	}
	if summary.Cost > 0 {
		fmt.Fprintf(p.out, "Cost: $%.4f\n", summary.Cost)
	}
	if advice := gateway.Advice(summary.Denied); advice != "" {
		fmt.Fprintln(p.out, advice)
	}
	_, err := fmt.Fprintln(p.out, "Log:", p.events.Path(summary.Log))
	if summary.Reason == run.ReasonBlocked {
		_, err = fmt.Fprintf(p.out, "It asks:\n%s\nTo answer: docker sandbox run %s --resume -p ANSWER\n",
			event.AgentText{Text: run.WithoutSignal(summary.Reply)}.Line(), text.Printable(text.Quote(summary.Branch)))
	}
	return err
}

func (p runPrinter) printBatch(ctx context.Context, outcomes []issues.Outcome) (err error) {
	for _, outcome := range outcomes {
		if advice := gateway.Advice(outcome.Denied); advice != "" && p.format != formatJSON {
			p.events.Say("Issue #%d: %s", outcome.Issue, advice)
		}
		for _, notice := range outcome.Notices {
			p.events.Say("Issue #%d: %s", outcome.Issue, notice)
		}
		if outcome.Err != nil && ctx.Err() == nil {
			err = errors.Join(err, p.issueFailure(outcome))
		}
	}
	return errors.Join(err, printRows(p.out, p.format, outcomes, event.IssueHeader(), issueRow))
}

func issueRow(outcome issues.Outcome) []string {
	return event.IssueState{Issue: outcome.Issue, Title: outcome.Title, State: outcome.ShownState(), URL: outcome.URL}.Row()
}

func (p runPrinter) issueFailure(outcome issues.Outcome) error {
	if outcome.Reason == run.ReasonBlocked {
		answer := "docker sandbox run " + outcome.Branch + " --resume -p ANSWER"
		question, separator := event.AgentText{Text: run.WithoutSignal(outcome.Reply)}.Line(), ":"
		if p.onSwarm { // the error ends by saying where the work is
			answer, separator = "comment on the issue, and run the same command again", "\n  It asks:"
		}
		return fmt.Errorf("issue #%d: %w%s\n%s\n  To answer: %s", outcome.Issue, outcome.Err, separator, question, answer)
	}
	if outcome.Log == "" || outcome.Reason == incomplete.NeedsPerson {
		return fmt.Errorf("issue #%d: %w", outcome.Issue, outcome.Err)
	}
	if p.onSwarm {
		return fmt.Errorf("issue #%d: %w\n  Its log is %s. The same command tries again", outcome.Issue, outcome.Err, p.events.Path(outcome.Log))
	}
	return fmt.Errorf("issue #%d: %w\n  Its log is %s. "+
		"Look around with `docker sandbox shell %s`; the same command tries again",
		outcome.Issue, outcome.Err, p.events.Path(outcome.Log), outcome.Branch)
}
