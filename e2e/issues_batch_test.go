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
	for _, title := range []string{"First", "Second", "Third"} {
		h.issue(h.owner, title, "", ready)
	}
	h.issue(h.owner, "Not labelled", "")
	colleague := h.colleagueClone("main")
	base := colleague.commit("news.txt", "Not fetched yet")
	colleague.git("push")
	h.commit("local.txt", "Not pushed")

	held, release := h.gate.hold(t, isNewPull, onRelease)
	term := h.terminal("run", "--label", "ready", "--parallel", "3")
	eventually(t, "all three are under way at once", func() bool { return held.Load() == 3 })
	term.expect("PULL REQUEST")
	term.expect("\x1b[") // the table is drawn over
	term.expect("#3      publishing   Third")
	release()
	assert.Equal(t, term.wait(), 0)
	assert.Equal(t, term.modes(), term.initialModes)
	assert.Check(t, cmp.Len(h.list(), 0))

	pulls := map[string]pullRequest{}
	for _, pull := range h.pulls() {
		pulls[pull.Head.Ref] = pull
	}
	assert.Assert(t, cmp.Len(pulls, 3))
	for number := 1; number <= 3; number++ {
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
	for _, outcome := range h.runIssues(0, "skipped skipped skipped", "--label", "ready") {
		assert.Equal(t, outcome.URL, pulls[outcome.Branch].URL)
	}
	assert.Check(t, cmp.Len(h.pulls(), 3))
}

func testOneIssueFails(t *testing.T, h hosted) {
	h.issue(h.owner, "Hard", `agent: test -f ~/mended || { echo "error $((6 * 7))"; exit 1; }`)
	h.issue(h.stranger, "Easy", "A named issue may be anyone's")
	h.comment(h.stranger, 2, "A detail from its author")

	outcomes := h.runIssues(1, "failed published", "--issue", "1", "--issue", "2")
	assertContains(t, h.read(outcomes[0].Log), "error 42")
	assert.Equal(t, outcomes[1].URL, h.onlyPull().URL)
	assertContains(t, h.prompts("issue-2"), "A named issue may be anyone's", "A detail from its author")
	kept := h.list()
	assert.Assert(t, cmp.Len(kept, 1))
	assert.Equal(t, kept[0].Branch, "issue-1")
	assert.Check(t, !h.exists(".worktrees/issue-2"))

	h.sh("issue-1", "touch ~/mended")
	h.runIssues(0, "green skipped", "--issue", "1", "--issue", "2", "--wait", "--check-grace", "0s")
	assert.Check(t, cmp.Len(h.pulls(), 2))
	assert.Check(t, cmp.Len(h.list(), 0))
}

func testIssuesInterrupted(t *testing.T, h hosted) {
	h.issue(h.owner, "First", "")
	h.issue(h.owner, strings.Repeat("Long ", 20), "")
	term := h.terminal("run", "--issue", "1,2", "--wait")
	term.expect("Long…")
	term.expect("waiting for checks")
	assertContains(t, term.expect("\n"), h.onlyPull().URL)
	term.send(ctrlC)
	assert.Equal(t, term.wait(), 130)
	term.expect("#2      interrupted")

	h.setStatus(h.tip("issue-1"), "success", "")
	outcome := h.runIssues(0, "green", "--issue", "1", "--wait")[0]
	assert.Equal(t, outcome.Rounds, 0)
	assert.Equal(t, outcome.URL, h.onlyPull().URL)
	assert.Check(t, cmp.Len(h.list(), 0))
}

func testIssuesOnOneBranch(t *testing.T, h hosted) {
	h.issue(h.owner, "From the owner", `agent: { env; git config --list; cat ~/.git-credentials || true; } >surroundings.txt`)
	h.issue(h.stranger, "Unwanted issue", "")
	h.issue(h.colleague, "From a colleague", "")
	h.comment(h.stranger, 1, "Unwanted comment")
	h.comment(h.colleague, 1, "The colleague's hint")
	h.comment(h.bot, 1, "The bot's hint")
	// A token in the remote's address must stay out too.
	h.git("remote", "set-url", "origin", strings.Replace(h.git("remote", "get-url", "origin"), "://", "://owner:"+h.owner.Token+"@", 1))

	assertFails(t, h.sandbox("run", "backlog", "-y", "--publish"), 0, "Leaving out #2")
	prompts, pull := h.prompts("backlog"), h.onlyPull()
	assertContains(t, prompts, "From the owner", "From a colleague", "The colleague's hint", "The bot's hint")
	assert.Check(t, !strings.Contains(prompts, "Unwanted"), prompts)
	assertContains(t, pull.Body, "Closes #1\nCloses #3\n")

	surroundings := h.worktree("backlog").read("surroundings.txt") + h.run("docker", "inspect", h.container("backlog", "workspace"))
	assertContains(t, surroundings, "HOME=", "user.name=")
	assert.Check(t, !strings.Contains(surroundings, h.owner.Token), "the token reached the sandbox")
	h.try("grep", "-r", h.owner.Token, ".git/sandbox").Assert(t, icmd.Expected{ExitCode: 1})

	tip := h.tip("backlog")
	h.must("run", "backlog", "--publish")
	assert.Equal(t, h.tip("backlog"), tip)
	assert.Equal(t, h.onlyPull().Body, pull.Body)
}
