package issues

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
)

func TestPlanIssueSkipsAndResumes(t *testing.T) {
	var (
		ours       = &forge.Pull{Branch: "issue-7"}
		oursMerged = &forge.Pull{Branch: "issue-7", Merged: true}
		elsewhere  = &forge.Pull{Branch: "issue-70"}
		fromFork   = &forge.Pull{}

		skip       = issuePlan{Skip: true}
		everything = issuePlan{Resolve: true, Publish: true}
		onlyWait   = issuePlan{Publish: true}
		onlyClean  = issuePlan{}
	)
	for name, c := range map[string]struct {
		closed, sandbox, wait, colleagues bool
		pull                              *forge.Pull
		want                              issuePlan
		state                             string // if nothing fails
	}{
		"new":                                {want: everything, state: "published"},
		"new, with --wait":                   {wait: true, want: everything, state: "green"},
		"cut short before its pull request":  {sandbox: true, want: everything, state: "published"},
		"closed":                             {closed: true, want: skip, state: "skipped"},
		"closed since it was cut short":      {closed: true, sandbox: true, want: skip, state: "skipped"},
		"published and cleaned":              {pull: ours, want: skip, state: "skipped"},
		"published and cleaned, with --wait": {pull: ours, wait: true, want: issuePlan{FollowUp: true}, state: "green"},
		"a colleague's, with --wait":         {pull: ours, wait: true, colleagues: true, want: skip, state: "skipped"},
		"merged, with --wait":                {pull: oursMerged, wait: true, want: skip, state: "skipped"},
		"merged, and opened again":           {pull: oursMerged, want: skip, state: "skipped"},
		"taken on another branch":            {pull: elsewhere, sandbox: true, want: skip, state: "skipped"},
		"taken in a fork":                    {pull: fromFork, sandbox: true, wait: true, want: skip, state: "skipped"},
		"cut short after its pull request":   {pull: ours, sandbox: true, want: onlyClean, state: "published"},
		"cut short in the wait for checks":   {pull: ours, sandbox: true, wait: true, want: onlyWait, state: "green"},
		"merged since it was cut short":      {pull: oursMerged, closed: true, sandbox: true, wait: true, want: onlyClean, state: "green"},
	} {
		t.Run(name, func(t *testing.T) {
			facts := issueFacts{Issue: forge.Issue{Number: 7, Open: !c.closed}, Pull: c.pull, HasSandbox: c.sandbox, IsColleagues: c.colleagues}
			plan := planIssue(facts, c.wait)
			assert.Check(t, cmp.Equal(plan, c.want))
			assert.Check(t, cmp.Equal(finalState(plan, c.wait, false, nil, false), c.state))
			assert.Check(t, cmp.Equal(finalState(plan, c.wait, false, nil, true), c.state), "it ended before the interrupt")
			assert.Check(t, cmp.Equal(finalState(plan, c.wait, false, io.EOF, false), "failed"))
			assert.Check(t, cmp.Equal(finalState(plan, c.wait, false, context.Canceled, true), "interrupted"))
		})
	}
}

func TestAnIssuesStateFollowsItsEvents(t *testing.T) {
	var view strings.Builder
	title := strings.Repeat("Long ", 20)
	status := &tracker{events: event.Reporter{}.ToLog(&view), issue: event.IssueState{Issue: 2, Title: title}}
	work := event.Reporter{Sink: status}
	for _, body := range []event.Body{
		event.StageBegan{Name: "working"},
		event.AgentText{Text: "This is for the log only"},
		event.RateLimitBegan{Until: time.Date(2026, time.March, 4, 5, 6, 7, 0, time.UTC)},
		event.RateLimitEnded{},
		event.PullPublished{URL: "https://forge.test/pull/9"},
		event.StageBegan{Name: "waiting for checks"},
	} {
		work.Emit(body)
	}
	assert.Equal(t, strings.ReplaceAll(view.String(), title[:39]+"…", "TITLE"), `#2  working  TITLE
#2  rate-limited until Mar 4 05:06:07  TITLE
#2  working  TITLE
#2  waiting for checks  TITLE  https://forge.test/pull/9
`)
}
