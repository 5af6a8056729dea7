package check

import (
	"context"
	"fmt"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/scenario"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// BeforePublish checks and verifies as the command does, but leaves no sandbox up. It fails on a failed verdict.
func (c *Checker) BeforePublish(ctx context.Context, options Options) (workspace.Verified, error) {
	code, err := gitsync.HostSnapshot(ctx, c.Checkout)
	if err != nil {
		return workspace.Verified{}, err
	}
	layout, err := c.Layout()
	if err != nil {
		return workspace.Verified{}, err
	}
	report, err := c.Check(ctx, layout, options)
	if err != nil {
		return workspace.Verified{}, err
	}
	report.Provisioning, report.Interactive = "", "" // those are for a person who goes on testing
	c.Events.Say("%s", report)
	if len(report.Scenarios) > 0 && report.Gate != "" {
		report.Verdict = new(scenario.SkippedVerdict(scenario.TargetOf(report.Scenarios[0]), "", report.Gate))
	} else if report.Verdict, err = c.VerifyFirst(ctx, layout, report, options); err != nil {
		return workspace.Verified{}, err
	}
	result := workspace.Verified{Outcome: report.outcome(), Tree: code.Work}
	if verdict := report.Verdict; verdict != nil {
		c.Events.Say("%s", verdict)
		result.Scenario = strings.TrimSpace(verdict.Target + " " + verdict.Arm)
		if verdict.State == scenario.Fail {
			return result, fmt.Errorf("scenario %s failed; correct that, or publish without --check", result.Scenario)
		}
	}
	return result, nil
}

// outcome says what was verified and what was not, in words that hold nothing from the repository.
func (r Report) outcome() string {
	parts := []string{"No scenario covers the changes"}
	switch verdict := r.Verdict; {
	case verdict == nil:
	case verdict.State == scenario.Pass:
		parts[0] = "passed " + text.Count(verdict.Asserted, "assertion")
		if verdict.Unchecked > 0 {
			parts = append(parts, fmt.Sprint(verdict.Unchecked, " more went unchecked"))
		}
	case verdict.State == scenario.Skipped:
		parts[0] = fmt.Sprintf("was not run (gate: %s)", verdict.Gate)
	default:
		parts[0] = "ran, and asserted nothing"
	}
	if len(r.Queued) > 0 {
		parts = append(parts, text.Count(len(r.Queued), "more scenario")+" not run")
	}
	if r.Verdict != nil && r.Has(Unmapped) {
		parts = append(parts, "some changes have no scenario")
	}
	return strings.Join(parts, "; ")
}
