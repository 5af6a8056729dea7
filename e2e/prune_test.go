package e2e

import (
	"os"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/icmd"
)

// newLoneRepo is newRepo with a registry that no other test writes to.
func newLoneRepo(t *testing.T) user {
	t.Helper()
	u := newUser(t)
	return u.with("DOCKER_SANDBOX_HOME=" + u.path("state")).install().initRepo("app")
}

func (u user) saveRef(ref string, days int, commit string) string {
	u.t.Helper()
	ref += "/saved/" + time.Now().UTC().AddDate(0, 0, -days).Format("20060102-150405") + "-" + commit[:8] + "-stash"
	u.git("update-ref", ref, commit)
	return ref
}

func TestPruneTakesOnlyFinishedSandboxes(t *testing.T) {
	t.Parallel()
	r := newLoneRepo(t)
	for _, branch := range []string{"dirty", "idle", "merged"} {
		r.start(branch)
	}
	project := r.inspect("merged").Project
	r.sh("merged", "echo a >a; git add a; git commit -m A")
	r.git("merge", "merged")
	r.worktree("dirty").commit("b", "B")
	r.must("stop", "dirty", "idle")
	assert.Equal(t, r.must("prune", "--dry-run"), "", "one is running, one is not merged and one has no commits")

	r.git("merge", "--squash", "dirty")
	r.git("commit", "--message", "Squashed")
	r.worktree("dirty").write("draft", "draft")
	r.worktree("idle").git("merge", "main")
	r.must("stop", "merged")
	assert.Equal(t, r.must("prune", "--dry-run"), `Would remove sandbox "dirty" with its data, worktree and branch: merged into main
Would remove sandbox "merged" with its data, worktree and branch: merged into main`)
	assertFails(t, r.sandbox("prune"), 1, "-y")
	assert.Equal(t, len(r.list()), 3)

	assertFails(t, r.sandbox("prune", "-y"), 1, "uncommitted work", "clean --worktree dirty")
	assert.Equal(t, r.must("list", "-q"), "dirty\nidle")
	assert.Equal(t, r.worktree("dirty").read("draft"), "draft")
	assert.Equal(t, r.tip("merged"), "")
	r.assertRemoved(project)

	r.git("worktree", "remove", "--force", ".worktrees/dirty")
	r.worktree("idle").git("switch", "--detach")
	r.git("branch", "-D", "idle")
	assertContains(t, r.must("prune", "-y"), "its worktree is gone", "its branch is gone")
	assert.Equal(t, r.must("list", "-q"), "")
	assert.Assert(t, r.tip("dirty") != "" && r.exists(".worktrees/idle/a"))
}

func TestPruneSavesAgainWhatExpiresWhileASandboxHoldsIt(t *testing.T) {
	t.Parallel()
	r := newLoneRepo(t)
	r.start("topic", "--mode", "copy")
	stash := r.sh("topic", "echo work >README.md; git stash -q; git rev-parse stash")
	r.must("stop", "topic")
	ref := r.git("for-each-ref", "--format=%(refname)", "--points-at", stash)
	r.git("update-ref", "-d", ref)
	prefix, _, _ := strings.Cut(ref, "/saved/")
	old := r.saveRef(prefix, 91, stash)
	r.git("worktree", "remove", ".worktrees/topic")

	assertContains(t, r.must("prune", "-y"), "Removed saved work "+old, `Removed sandbox "topic"`)
	assert.Assert(t, r.saved(stash))
}

func TestPruneExpiresAfter90Days(t *testing.T) {
	t.Parallel()
	r := newLoneRepo(t)
	r.saveRef("refs/sandbox/old", 91, r.tip("main"))
	recent := r.saveRef("refs/sandbox/recent", 89, r.tip("main"))
	const logs = ".git/sandbox/logs/"
	for name, days := range map[string]int{"old.log": 91, "recent.log": 89} {
		r.write(logs+name, "text")
		assert.NilError(t, os.Chtimes(r.path(logs+name), time.Time{}, time.Now().AddDate(0, 0, -days)))
	}

	assertContains(t, r.must("prune", "--dry-run"), "refs/sandbox/old/", "old.log")
	assert.Assert(t, r.exists(logs+"old.log"))
	r.must("prune", "-y")

	assert.Equal(t, r.git("for-each-ref", "--format=%(refname)", "refs/sandbox"), recent)
	assert.Assert(t, !r.exists(logs+"old.log") && r.exists(logs+"recent.log"))
	r.sandbox("prune").Assert(t, icmd.Expected{Err: "Nothing to prune"})
}
