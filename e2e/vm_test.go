//go:build vm

package e2e

import (
	"os"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

// These tests need the engine of e2e/env/vm.sh. Every command is slow there, so they run few, and one at a time.

func TestVMFromStartToCleanInMountMode(t *testing.T) {
	r := newRepo(t)
	r.start("topic")
	info, host := r.inspect("topic"), r.worktree("topic")
	assert.Equal(t, info.Mode, "mount")

	term := r.terminal("shell", "topic")
	term.send(`echo kept >"$HOME/file"; findmnt /workspace` + "\n")
	term.expect("virtiofs")
	r.assertFollows("topic")
	term.send("exit\n")
	assert.Equal(t, term.wait(), 0)

	r.must("stop", "topic")
	assert.Assert(t, cmp.Len(r.resources("container", info.Project), 0))
	outside := host.commit("README.md", "While it was stopped")
	r.start("topic")
	seen := r.sh("topic", `cat "$HOME/file" README.md; git status --porcelain; git rev-parse HEAD
		echo inside >README.md; git commit -qam Inside; echo draft >draft.txt`)
	assert.Equal(t, seen, "kept\nWhile it was stopped\n"+outside)
	assert.Equal(t, r.lastSubject("topic"), "Inside")

	r.must("clean", "topic")
	r.assertRemoved(info.Project)
	assert.Equal(t, host.git("status", "--porcelain"), "?? draft.txt")
}

func TestVMSyncsInCopyMode(t *testing.T) {
	r := newRepo(t)
	r.start("topic", "--mode", "copy")
	r.assertCopiesBothWays("topic")
}

// assertCopiesBothWays takes a commit into a sandbox in copy mode, and a commit and a draft out of it.
func (u user) assertCopiesBothWays(branch string) {
	u.t.Helper()
	host := u.worktree(branch)
	assert.Equal(u.t, u.inspect(branch).Mode, "copy")

	commit := host.commit("host.txt", "Outside")
	u.must("sync-in", branch)
	inside := u.sh(branch, "echo inside >>host.txt; git commit -qam Inside; echo draft >draft.txt\n"+describeCheckout)
	assert.Assert(u.t, !host.exists("draft.txt"))

	u.must("sync-out", branch)
	assert.Equal(u.t, host.checkout(), inside)
	assert.Equal(u.t, host.git("rev-parse", "HEAD~"), commit)
}

func TestVMAgentRestartsAService(t *testing.T) {
	r, _ := newStackRepo(t, idleAnchor+`
services:
  app:
    <<: *idle
    command: [sh, -c, "cp /site/index /served; exec tail -f /dev/null"]
    volumes: [./site:/site]
`)
	r.commitFiles(map[string]string{"site/index": "old"})
	r.agentScript(`echo new >site/index; git add site
sandbox restart app
commit "Serves $(sandbox exec app cat /served)"; finish`)

	run := r.runAgent("topic", 0, "complete")
	assert.Check(t, cmp.Len(run.Commits, 1))
	assert.Equal(t, r.lastSubject("topic"), "Serves new")
	assert.Equal(t, r.inspect("topic").Mode, "mount")
	assert.Equal(t, r.worktree("topic").git("status", "--porcelain"), "")
	assert.Check(t, cmp.Len(r.agents("topic"), 0))
}

func TestVMRepositoryOutsideTheShareGetsCopyMode(t *testing.T) {
	unshared := os.Getenv("E2E_UNSHARED")
	assert.Assert(t, unshared != "", "E2E_UNSHARED is not set; run this test with `make e2e-vm`")
	dir, err := os.MkdirTemp(unshared, "app-")
	assert.NilError(t, err)
	r := newUser(t).install().initRepo(dir)

	assertContains(t, r.start("topic").Stderr(), "copy mode")
	r.assertCopiesBothWays("topic")
}
