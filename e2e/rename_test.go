package e2e

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

func TestASandboxFollowsARenamedBranch(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, idleAnchor+"\nservices:\n  app: {<<: *idle, ports: [\"80\"], volumes: [\"data:/data\"]}\nvolumes: {data: {}}\n")
	r.start("a")
	want := r.inspect("a")
	r.shIn("a", "app", "echo rows >/data/rows")
	attached := r.background("exec", "a", "--", "sh", "-ec",
		`echo attached; until [ "$(git branch --show-current)" = b ]; do sleep 0.1; done; git commit -q --allow-empty -m Inside`)
	attached.expect("attached")

	r.git("branch", "--move", "a", "b")
	want.Branch = "b"
	assert.DeepEqual(t, r.list(), []sandboxInfo{want})
	assert.Equal(t, attached.wait(), 0)
	assert.Equal(t, r.lastSubject("b"), "Inside")

	r.git("branch", "--move", "b", "c")
	r.git("branch", "--move", "main", "trunk")
	assertContains(t, r.start("c").Stderr(), `"b" was renamed to "c"`, `"main" was renamed to "trunk"`)
	want.Branch = "c"
	assert.DeepEqual(t, r.list(), []sandboxInfo{want})
	assert.Equal(t, r.shIn("c", "app", "cat /data/rows"), "rows")
	assertFails(t, r.sandbox("clean", "a", "--worktree", "--force"), 1, `its sandbox is now "c"`)

	// The old name is free again, though the folder is not.
	r.start("a")
	assert.Equal(t, r.inspect("a").Worktree, r.worktree("a-2").dir)
	second := r.inspect("a").ID
	r.run("sh", "-c", ": >.git/sandbox/"+want.ID+"/state.json; rm -r .git/sandbox/"+second)
	assert.Equal(t, r.list()[0].Branch, "c")
	r.must("clean", "a")
	assert.Equal(t, r.shIn("c", "app", "cat /data/rows"), "rows")

	// With no sandbox left, each worktree still goes with its own branch.
	r.must("clean", "c")
	r.must("clean", "a", "--worktree")
	assert.Assert(t, !r.exists(".worktrees/a-2") && r.exists(".worktrees/a"))
	assertFails(t, r.sandbox("clean", "a", "--worktree", "--force"), 1, "has no sandbox")
	r.must("clean", "c", "--worktree", "--force")
	assert.Assert(t, !r.exists(".worktrees") && r.tip("c") == "")
}

func TestPruneKeepsASandboxWhoseWorktreeHasMoved(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.start("a")
	r.must("stop", "a")
	r.git("branch", "--move", "a", "b")
	r.git("worktree", "move", ".worktrees/a", ".worktrees/b")
	assert.Assert(t, !strings.Contains(r.must("prune", "--dry-run"), "Would remove sandbox"))
}

func TestCleanKeepsAWorktreeThatAnotherSandboxUses(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.start("a")
	r.worktree("a").git("switch", "--create", "b")
	r.start("b")
	assertFails(t, r.sandbox("clean", "a", "--worktree"), 1, `also the worktree of sandbox "b"`)
	r.must("clean", "a", "--worktree", "--force")
	assert.Equal(t, r.sh("b", "cat README.md"), "First commit")
}
