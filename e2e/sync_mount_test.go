package e2e

import (
	"testing"

	"gotest.tools/v3/assert"
)

// unsyncedShell returns a way to run scripts in the workspace through plain docker, which syncs nothing.
func (u user) unsyncedShell(branch string) func(script string) string {
	u.t.Helper()
	workspace := u.container(branch, "workspace")
	return func(script string) string {
		u.t.Helper()
		return u.run("docker", "exec", workspace, "sh", "-ec", script)
	}
}

// assertFollows commits on each side of a sandbox to which a command is attached.
func (u user) assertFollows(branch string) {
	u.t.Helper()
	host, inside := u.worktree(branch), u.unsyncedShell(branch)
	const state = "git --no-optional-locks status --porcelain; git rev-parse HEAD"

	commit := host.commit("editor.txt", "From the editor")
	eventually(u.t, "the host's commit shows inside", func() bool { return inside(state) == commit })
	commit = inside("echo agent >agent.txt; git add .; git commit -qm 'From the agent'; git rev-parse HEAD")
	eventually(u.t, "the sandbox's commit shows on the host", func() bool { return host.run("sh", "-ec", state) == commit })
	assert.Equal(u.t, host.git("log", "--format=%s", "main.."), "From the agent\nFrom the editor")
}

func TestMountMode(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	colleague := r.addRemote("origin")
	r.start("topic")

	term := r.terminal("shell", "topic")
	term.send(`echo rea""dy` + "\n")
	term.expect("ready")
	r.assertFollows("topic")
	term.send("exit\n")
	assert.Equal(t, term.wait(), 0)

	assertRebasesOnAMovedBase(r, colleague)
	assertOnlyALockThatNoGitHoldsIsRemoved(r)
}

func assertRebasesOnAMovedBase(r, colleague user) {
	t := r.t
	host := r.worktree("topic")
	r.sh("topic", "echo inside >README.md; git commit -qam Inside")

	local := r.commit("base.txt", "The base moves on")
	rebased := r.sh("topic", "git rebase -q main; git rev-parse HEAD")
	assert.Equal(t, host.checkout(), rebased)
	assert.Equal(t, host.git("rev-parse", "HEAD~3"), local)

	remote := colleague.commit("README.md", "Theirs")
	colleague.git("push")
	r.git("fetch")
	assertFails(t, r.sandbox("exec", "topic", "--", "sh", "-c", "git fetch && git rebase origin/main"), 1, "sync is paused")
	assert.Equal(t, r.tip("topic"), rebased)

	rebased = r.sh("topic", "echo both >README.md; git add .; GIT_EDITOR=true git rebase --continue >&2; git rev-parse HEAD")
	assert.Equal(t, host.checkout(), rebased)
	assert.Equal(t, host.git("rev-parse", "HEAD~4"), remote)
}

func assertOnlyALockThatNoGitHoldsIsRemoved(r user) {
	t := r.t
	r.run("docker", "exec", "--detach", r.container("topic", "workspace"), "sh", "-c",
		`echo edit >>README.md; GIT_EDITOR='echo $PPID >editing; sleep 600 #' git commit -a`)
	eventually(t, "git waits for its editor", func() bool { return r.worktree("topic").exists("editing") })
	const locks = `find "$(git rev-parse --git-dir)" -name '*.lock' -printf %f`
	assert.Equal(t, r.sh("topic", locks), "index.lock")

	r.sh("topic", `kill -9 "$(cat editing)"`)
	r.sh("topic", "git commit -qam After")
	assert.Equal(t, r.lastSubject("topic"), "After")
}
