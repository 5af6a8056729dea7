package e2e

import (
	"testing"

	"gotest.tools/v3/assert"
)

// newLoneRepo is newRepo with a registry that no other test writes to.
func newLoneRepo(t *testing.T) user {
	t.Helper()
	u := newUser(t)
	return u.with("DOCKER_SANDBOX_HOME=" + u.path("state")).install().initRepo("app")
}

func TestPruneTakesAMergedSandboxOnceItIsStoppedAndHoldsNoWork(t *testing.T) {
	t.Parallel()
	r := newLoneRepo(t)
	r.start("merged")
	project := r.inspect("merged").Project
	r.sh("merged", "echo a >a; git add a; git commit -m A; echo draft >draft")
	r.git("merge", "merged")
	assertFails(t, r.sandbox("prune", "-y"), 0, `Still running: sandbox "merged"`, "`docker sandbox clean --worktree merged` removes it")
	offer := r.terminal("prune")
	offer.expect(`Stop and remove sandbox "merged"`)
	offer.send("y\r")
	offer.expect("uncommitted work")
	assert.Equal(t, offer.wait(), 1)

	r.must("stop", "merged")
	assert.Equal(t, r.must("prune", "--dry-run"), `Would remove sandbox "merged" with its data, worktree and branch: merged into main`)
	assertFails(t, r.sandbox("prune"), 1, "-y")
	assertFails(t, r.sandbox("prune", "-y"), 1, "uncommitted work", "clean --worktree merged")
	assert.Equal(t, r.must("list", "-q"), "merged")

	r.run("rm", ".worktrees/merged/draft")
	assertContains(t, r.must("prune", "-y"), `Removed sandbox "merged"`)
	assert.Equal(t, r.tip("merged"), "")
	r.assertRemoved(project)
}
