package e2e

import (
	"fmt"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/icmd"

	"github.com/docker-sandbox/docker-sandbox/e2e/giteatest"
)

// issueOutcome is what `run --issue --format json` promises to scripts.
type issueOutcome struct {
	runSummary
	Issue             int
	Title, State, URL string
}

// runIssues runs a batch, and checks its exit code and the issues' states.
func (h hosted) runIssues(code int, states string, flags ...string) (outcomes []issueOutcome) {
	h.t.Helper()
	result := h.sandbox(append([]string{"run", "--format", "json"}, flags...)...).Assert(h.t, icmd.Expected{ExitCode: code})
	var got []string
	for line := range strings.Lines(result.Stdout()) {
		outcome := decode[issueOutcome](h.t, line)
		outcomes, got = append(outcomes, outcome), append(got, outcome.State)
	}
	assert.Equal(h.t, strings.Join(got, " "), states, result.Stderr())
	return outcomes
}

func testIssuesInParallel(t *testing.T, h hosted) {
	ready := h.label("ready")
	for _, title := range []string{"First", "Second"} {
		h.issue(h.owner, title, "", ready)
	}
	h.issue(h.owner, "Not labelled", "")
	colleague := h.colleagueClone("main")
	base := colleague.commit("news.txt", "Not fetched yet")
	colleague.git("push")
	h.commit("local.txt", "Not pushed")

	held, release := h.gate.hold(t, isNewPull, onRelease)
	term := h.terminal("run", "--label", "ready", "--parallel", "2")
	eventually(t, "both are under way at once", func() bool { return held.Load() == 2 })
	term.expect("PULL REQUEST")
	term.expect("\x1b[") // the table is drawn over
	term.expect("#2      publishing   Second")
	release()
	assert.Equal(t, term.wait(), 0)
	assert.Equal(t, term.modes(), term.initialModes)
	assert.Check(t, cmp.Len(h.list(), 0))

	pulls := map[string]pullRequest{}
	for _, pull := range h.pulls() {
		pulls[pull.Head.Ref] = pull
	}
	assert.Assert(t, cmp.Len(pulls, 2))
	for number := 1; number <= 2; number++ {
		pull := pulls[fmt.Sprint("issue-", number)]
		term.expect(pull.URL)
		assertContains(t, pull.Body, fmt.Sprint("Closes #", number))
		assert.Equal(t, h.git("rev-parse", pull.Head.SHA+"^"), base)
		assert.Equal(t, h.issueState(number), "open")
	}

	h.merge(pulls["issue-1"])
	eventually(t, "the merge closes the issue", func() bool { return h.issueState(1) == "closed" })
	assert.Equal(t, h.issueState(2), "open")

	h.owner.Call(t, "PATCH", h.api("/issues/1"), giteatest.Object{"state": "open"}, nil)
	for _, outcome := range h.runIssues(0, "skipped skipped", "--label", "ready") {
		assert.Equal(t, outcome.URL, pulls[outcome.Branch].URL)
	}
	assert.Check(t, cmp.Len(h.pulls(), 2))
}

func testIssuesInTheBackground(t *testing.T, h hosted) {
	ready := h.label("ready")
	h.issue(h.owner, "First", `agent: until [ -e go ]; do sleep 0.1; done; rm go`, ready)
	h.issue(h.owner, "Asks", `agent: case $prompt in *B[l]ue*) ;; *) echo 'Which? <promise>BLOCKED</promise>'; exit ;; esac`, ready)
	h.issue(h.owner, "Never begun", "", ready)
	assertFails(t, h.with("GITEA_TOKEN=wrong").sandbox("run", "--label", "ready", "-d"), 1, "GITEA_TOKEN")

	assertContains(t, h.must("run", "--label", "ready", "-d"), "issue-1, issue-2, issue-3")
	assertContains(t, h.must("stop", "issue-3", "--agent"), "Stopped")
	h.worktree("issue-1").write("go", "")
	waited := h.sandbox("wait", "issue-1", "issue-2", "issue-3").Assert(t, icmd.Expected{ExitCode: 4}).Stdout()
	assertContains(t, waited, "issue-1: done", h.onlyPull().URL, "issue-2: blocked", "Which?", "issue-3: interrupted")
	assert.Check(t, cmp.Len(h.list(), 1))

	h.must("run", "issue-2", "--resume", "--prompt", "Blue")
	url := h.inspect("issue-2").PullRequest
	assert.Equal(t, h.must("publish", "issue-2", "--wait", "-d", "--check-grace", "10s"), url)
	assertFails(t, h.sandbox("wait", "issue-2", "--timeout", "1s"), 4, "issue-2")
	assert.Equal(t, h.inspect("issue-2").LastMessage, "waiting for checks")
	h.setStatus(h.remoteTip("issue-2"), "success", "")
	assertContains(t, h.must("wait", "issue-2"), "issue-2: done", url)
	h.awaitNoAgentLeft("issue-2")
}
