//go:build long

package e2e

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

func TestForgeVariants(t *testing.T) {
	t.Parallel()
	runOnGitea(t, map[string]func(*testing.T, hosted){
		"LFS":         testPublishLFS,
		"Interrupted": testIssuesInterrupted,
	})
}

func testPublishLFS(t *testing.T, h hosted) {
	h.git("lfs", "install", "--skip-repo")
	h.start("topic")
	work, content := h.worktree("topic"), strings.Repeat("large ", 1000)+"file"
	work.git("lfs", "track", "*.bin")
	work.write("data.bin", content)
	work.git("add", ".")
	work.git("commit", "--no-verify", "--message", "Add data")
	h.must("publish", "topic")

	colleague := h.colleagueClone("topic")
	assertContains(t, colleague.git("show", "HEAD:data.bin"), "oid sha256:")
	assert.Check(t, colleague.read("data.bin") == content, "the clone lacks the object")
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
	outcome := h.runIssues(0, "green", "--issue", "1", "--wait", "--check-grace", "0s")[0]
	assert.Equal(t, outcome.Rounds, 0)
	assert.Equal(t, outcome.URL, h.onlyPull().URL)
	assert.Check(t, cmp.Len(h.list(), 0))
}
