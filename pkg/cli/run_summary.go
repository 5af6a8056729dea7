package cli

import (
	"fmt"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

type runResult struct {
	agent.Summary
	URL string `json:",omitempty"` // of the pull request
}

func (a *app) printSummary(summary runResult, as format) error {
	if as == formatJSON {
		return printJSON(a.Out(), summary)
	}
	if summary.URL != "" {
		defer fmt.Fprintln(a.Out(), summary.URL)
	}
	if summary.Rounds == 0 {
		return nil
	}
	verdict := "Completed"
	if !summary.Completed {
		verdict = "Stopped (" + summary.Reason + ")"
	}
	fmt.Fprintf(a.Out(), "%s after %s, with %s on %s\n", verdict, text.Count(summary.Rounds, "round"), text.Count(len(summary.Commits), "commit"), summary.Branch)
	for _, commit := range summary.Commits {
		fmt.Fprintf(a.Out(), "  %s %s\n", commit.ID.Short(), text.Printable(commit.Subject))
	}
	if summary.InputTokens+summary.OutputTokens > 0 {
		fmt.Fprintf(a.Out(), "Tokens: %d in, %d out\n", summary.InputTokens, summary.OutputTokens)
	}
	if summary.Cost > 0 {
		fmt.Fprintf(a.Out(), "Cost: $%.4f\n", summary.Cost)
	}
	if advice := gateway.Advice(summary.Denied); advice != "" {
		fmt.Fprintln(a.Out(), advice)
	}
	_, err := fmt.Fprintln(a.Out(), "Log:", a.events().Path(summary.Log))
	return err
}
