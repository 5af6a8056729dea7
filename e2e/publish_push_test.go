package e2e

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/e2e/giteatest"
)

func testRepublish(t *testing.T, h hosted) {
	h.issue(h.owner, "A feature", "")
	h.startTopic()
	work := h.worktree("topic")

	h.sh("topic", "echo draft >notes.txt")
	assertFails(t, h.sandbox("publish", "topic"), 1, "uncommitted", "notes.txt")
	h.sh("topic", "rm notes.txt")
	assertFails(t, h.sandbox("publish", "topic", "--issue", "99"), 1, "99")

	h.gate.on(isPush, func(func()) {})
	assertFails(t, h.sandbox("publish", "topic", "--issue", "1"), 1, "the push failed", "run this again")
	h.gate.open()
	assert.Equal(t, h.remoteTip("topic"), "")
	assert.Check(t, cmp.Len(h.pulls(), 0))

	url := h.must("publish", "topic", "--issue", "1", "--draft")
	pull := h.onlyPull()
	assert.Equal(t, url, pull.URL)
	assert.Check(t, pull.Draft)
	assertContains(t, pull.Title, "Add the feature")
	assertContains(t, pull.Body, "Closes #1")

	// A rebase that also changes the patch, and a person's addition to the body.
	h.owner.Call(t, "PATCH", h.api("/pulls/%d", pull.Number), giteatest.Object{"body": pull.Body + "\nTested by hand."}, nil)
	h.commit("base.txt", "Move the base")
	h.git("push", "origin", "main")
	work.git("rebase", "main")
	work.write("change.txt", "better\n")
	work.git("commit", "--all", "--amend", "--message", "Add the better feature")
	assert.Equal(t, h.must("publish", "topic"), url)
	assert.Equal(t, h.remoteTip("topic"), h.tip("topic"))
	pull = h.onlyPull()
	assert.Check(t, pull.Draft)
	assertContains(t, pull.Title, "Add the better feature")
	assertContains(t, pull.Body, "Closes #1", "Tested by hand.")

	// A fetch would defeat a plain --force-with-lease.
	colleague := h.colleagueClone("topic")
	theirs := colleague.commit("theirs.txt", "Help out")
	colleague.git("push")
	work.commit("ours.txt", "Go on")
	h.git("fetch")
	assertFails(t, h.sandbox("publish", "topic"), 1, "someone else", "Help out", "pull --rebase")
	assert.Equal(t, h.remoteTip("topic"), theirs)

	work.git("pull", "--rebase", "origin", "topic")
	assert.Equal(t, h.must("publish", "topic"), url)
	assert.Equal(t, h.git("rev-parse", h.remoteTip("topic")+"^"), theirs)

	work.git("reset", "--hard", theirs+"^")
	assertFails(t, h.sandbox("publish", "topic"), 1, "someone else", "Help out")
	assert.Equal(t, h.issueState(1), "open")

	// A forced push drops a commit of ours, and so does the advised pull.
	work.git("reset", "--hard", "origin/topic")
	ours := work.commit("dropped.txt", "To be overwritten")
	h.must("publish", "topic")
	colleague.commit("forced.txt", "Overwrite")
	colleague.git("push", "--force")
	assertFails(t, h.sandbox("publish", "topic"), 1, "someone else", "pull --rebase")
	work.git("pull", "--rebase", "origin", "topic")
	assert.Check(t, !work.exists("dropped.txt"))
	assert.Check(t, h.git("for-each-ref", "--contains", ours, "refs/sandbox/**/saved/*") != "", "the dropped commit is not saved")
}

func testPublishLFS(t *testing.T, h hosted) {
	h.git("lfs", "install", "--skip-repo")
	h.startTopic()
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

func TestPublishWithoutAForge(t *testing.T) {
	t.Parallel()
	r := newScriptedRepo(t)
	assertFails(t, r.sandbox("run", "topic", "-y", "--publish", "--prompt", "finish"), 1, "no remote")
	colleague := r.addRemote("origin")
	assertFails(t, r.sandbox("run", "--issue", "1"), 1, "no known forge", "sandbox.yaml")
	assertFails(t, r.sandbox("run", "topic", "-y", "--wait", "--prompt", "finish"), 1, "--wait", "no known forge")
	assertFails(t, r.sandbox("run", "--issue", "1", "--label", "ready"), 125, "either")
	assertFails(t, r.sandbox("run", "--label", "ready", "--parallel", "0"), 125, "--parallel")
	r.assertNoSandbox()

	assertFails(t, r.sandbox("run", "topic", "-y", "--publish", "--prompt", "finish"), 1, "nothing to publish")
	assertFails(t, r.sandbox("run", "topic", "--publish", "--prompt", "commit Done; finish"), 0, "Pushed", "no known forge")
	assertContains(t, colleague.git("ls-remote", "origin", "topic"), r.tip("topic"))
}
