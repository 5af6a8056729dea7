package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

// Each run is killed one step further on than the last, so each also resumes from a kill.
func testIssueSurvivesKills(t *testing.T, h hosted) {
	h.issue(h.owner, "A feature", "")
	killWhen := func(u user, moment string, reached func() bool) {
		t.Helper()
		p := u.background("run", "--issue", "1")
		eventually(t, "the run is "+moment, reached)
		assert.NilError(t, syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL))
		assert.Equal(t, p.wait(), -1)
	}
	afterAgent := func(*http.Request) bool { return h.exists(".worktrees/issue-1/issue-1.prompts") }

	for _, step := range []struct {
		moment string
		match  func(*http.Request) bool
		when   delivery
		pushed bool
		pulls  int
	}{
		{"after the agent", afterAgent, never, false, 0},
		{"before the push", isPush, never, false, 0},
		{"after the push", isPush, atOnce, true, 0},
		{"before the pull request", isNewPull, never, true, 0},
		{"after the pull request", isNewPull, atOnce, true, 1},
	} {
		held, release := h.gate.hold(t, step.match, step.when)
		killWhen(h.user, step.moment, func() bool { return held.Load() > 0 })
		release()
		assert.Equal(t, h.remoteTip("issue-1") != "", step.pushed, step.moment)
		assert.Assert(t, cmp.Len(h.pulls(), step.pulls), step.moment)
	}

	// Clean talks to no forge, so a git that stalls picks this moment: the worktree is half removed.
	project := h.inspect("issue-1").Project
	h.write("../bin/git", fmt.Sprintf(`#!/bin/sh
if test -d ~/app/.worktrees/.removing-*; then
	touch ~/stalled; while test -f ~/stalled; do sleep 0.1; done; exit 1
fi
exec %q "$@"
`, h.run("sh", "-c", "command -v git")))
	h.run("chmod", "+x", "../bin/git")
	killWhen(h.with("PATH="+h.path("../bin")+":"+os.Getenv("PATH")), "cleaning", func() bool { return h.exists("../stalled") })
	h.run("rm", "../stalled")
	assert.Check(t, cmp.Len(h.resources("container", project), 0))

	outcome := h.runIssues(0, "published", "--issue", "1")[0]
	assert.Equal(t, outcome.URL, h.onlyPull().URL)
	assertContains(t, h.onlyPull().Body, "Closes #1")
	assert.Equal(t, strings.Count(h.prompts("issue-1"), "Resolve issue #1"), 1, "the agent ran again")
	assert.Equal(t, h.issueState(1), "open")
	assert.Check(t, cmp.Len(h.list(), 0))
	assert.Check(t, cmp.Len(h.resources("volume", project), 0))
	assert.Check(t, !h.exists(".worktrees/issue-1"))
	assert.Equal(t, strings.Count(h.git("worktree", "list"), "\n"), 0)
}
