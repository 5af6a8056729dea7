package e2e

import (
	"os"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

func TestSameSandboxFromAnyFolder(t *testing.T) {
	t.Parallel()
	u := newUser(t).install()
	r := u.initRepo("my projects/the app")
	r.commit("src/code.txt", "Add code")
	r.git("worktree", "add", "-b", "other", u.path("linked"))
	assert.NilError(t, os.Symlink(r.dir, u.path("link")))

	u.in("link").with("PWD=" + u.path("link")).start("topic")
	want := r.inspect("topic")
	assert.Equal(t, want.Worktree, r.worktree("topic").dir)

	for _, from := range []user{r, r.in("src"), u.in("linked"), r.worktree("topic").in("src")} {
		from.start("topic")
		assert.DeepEqual(t, from.inspect("topic"), want)
		assert.Equal(t, from.sh("topic", "cat src/code.txt"), "Add code")
	}
	assert.Assert(t, cmp.Len(r.list(), 1))
}

func TestWorktreeDeletedByHandIsRepaired(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.createBranch("topic", "On the branch")
	r.start("topic")

	for _, state := range []string{"running", "stopped"} {
		if state == "stopped" {
			r.must("stop", "topic")
		}
		assert.NilError(t, os.RemoveAll(r.worktree("topic").dir))

		r.start("topic")
		assert.Equal(t, r.sh("topic", "cat change.txt; git status --porcelain"), "On the branch", "while %s", state)
	}
}

func TestStrayFolderIsNeverMounted(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.start("replaced")
	r.must("stop", "replaced")
	assert.NilError(t, os.RemoveAll(r.worktree("replaced").dir))

	for _, branch := range []string{"replaced", "new"} {
		r.write(".worktrees/"+branch+"/notes.txt", "mine")
		assertFails(t, r.sandbox("start", branch, "-d", "-y"), 1, ".worktrees/"+branch)
		assert.Equal(t, r.worktree(branch).read("notes.txt"), "mine")
	}
	assert.Equal(t, r.inspect("replaced").State, "stopped")
	assert.Equal(t, r.tip("new"), "")
}

func TestBranchKeepsTheWorktreeItAlreadyHas(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	elsewhere := r.in("../elsewhere")
	r.git("worktree", "add", "-b", "topic", elsewhere.dir)

	r.start("topic")
	r.sh("topic", "echo inside >made.txt; git add made.txt; git commit -m Inside")
	assert.Equal(t, elsewhere.git("log", "-1", "--format=%s"), "Inside")

	r.sandbox("clean", "topic", "--worktree", "--force")
	assert.Equal(t, elsewhere.read("made.txt"), "inside")
}
