package e2e

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

func testWaitOnAConflict(t *testing.T, h hosted) {
	h.issue(h.owner, "Change it", `agent: echo ours >change.txt; git add change.txt; git commit -qm "Use $KEY"`)
	h.configure(h.read("sandbox.yaml") + "\nenv: [KEY]\n")
	h.user = h.with(`KEY=pass"word`)
	colleague := h.colleagueClone("main")
	colleague.commit("change.txt", "Theirs")

	// The base moves during the wait, and the check never ends.
	batch := h.background("run", "--issue", "1", "--wait", "--draft", "--wait-timeout", "40s", "--fixes", "0")
	batch.expect("waiting for checks")
	pull := h.onlyPull()
	h.setStatus(pull.Head.SHA, "pending", "")
	colleague.git("push")
	assert.Equal(t, batch.wait(), 4)
	assertContains(t, batch.all.String(), "#1  failed", "conflicts with main in change.txt")
	assert.Assert(t, cmp.Len(h.list(), 1))
	assert.Check(t, cmp.Equal(pull.Title, "WIP: Change it"))
	assert.Check(t, !strings.Contains(pull.Body, `pass"word`), pull.Body)

	// Gitea calls no draft mergeable, with a conflict or without.
	h.worktree("issue-1").git("pull", "--no-rebase", "--no-edit", "--strategy-option", "ours", "origin", "main")
	h.runIssues(0, "draft", "--issue", "1", "--wait", "--check-grace", "0s")
}
