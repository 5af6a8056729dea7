package e2e

import (
	"os"
	"testing"

	"gotest.tools/v3/assert"
)

func TestSameSandboxFromAnyFolderAndWithItsWorktreeDeleted(t *testing.T) {
	t.Parallel()
	u := newUser(t).install()
	r := u.initRepo("my projects/the app")
	r.commit("src/code.txt", "Add code")
	r.git("worktree", "add", "-b", "other", u.path("linked"))
	assert.NilError(t, os.Symlink(r.dir, u.path("link")))

	u.in("link").with("PWD="+u.path("link")).start("topic", "--from", "other")
	want := r.inspect("topic")
	assert.Equal(t, want.Worktree, r.worktree("topic").dir)
	for _, from := range []user{r.in("src"), r.worktree("topic").in("src")} {
		assert.DeepEqual(t, from.inspect("topic"), want)
	}

	// The running containers still have the deleted folder mounted. The program also runs where it is not installed.
	assert.NilError(t, os.RemoveAll(want.Worktree))
	u.in("linked").with("DOCKER_CONFIG="+u.path("no-plugins")).run(plugin, "start", "topic", "-d", "-y")
	assert.DeepEqual(t, r.list(), []sandboxInfo{want})
	assert.Equal(t, r.worktree("topic").in("src").sh("topic", "cat src/code.txt; git status --porcelain"), "Add code")
}
