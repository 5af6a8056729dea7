package e2e

import (
	"testing"

	"gotest.tools/v3/assert"
)

func TestBareRepositoryWithWorktrees(t *testing.T) {
	t.Parallel()
	origin := newRepo(t)
	home := origin.in(origin.home)
	home.git("clone", "--bare", origin.dir, "app.git")
	pushed := origin.createBranch("topic", "After the clone")
	bare := home.in("app.git")
	assertFails(t, bare.sandbox("start", "topic", "-d", "-y"), 1, "bare repository", "worktree add")

	bare.git("worktree", "add", "main", "main")
	t.Cleanup(bare.cleanAll)
	checkout := bare.in("main")
	bare.start("topic")
	host := checkout.worktree("topic")
	assert.Equal(t, host.git("rev-parse", "HEAD", "@{upstream}"), pushed+"\n"+pushed)

	checkout.git("switch", "--create", "elsewhere")
	inside := host.sh("topic", "echo new >new.txt; git add new.txt; git commit -qm Inside; git rev-parse HEAD")
	assert.Equal(t, bare.tip("topic"), inside)
	outside := host.commit("host.txt", "Outside")
	assert.Equal(t, checkout.sh("topic", "git status --porcelain; git rev-parse HEAD"), outside)
	assert.Equal(t, host.git("status", "--porcelain")+checkout.git("status", "--porcelain"), "")
	for _, place := range []user{bare, checkout, host} {
		assert.Equal(t, len(place.list()), 1)
	}

	assertFails(t, bare.sandbox("clean", "topic", "--worktree"), 1, "exist nowhere else")
	host.git("push")
	bare.must("clean", "topic", "--worktree")
	assert.Equal(t, len(bare.list()), 0)
	assert.Assert(t, bare.tip("topic") == "" && !checkout.exists(".worktrees"))
}
