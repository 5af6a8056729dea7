package e2e

import (
	"testing"

	"gotest.tools/v3/assert"
)

// signalledAtCheckout returns a user whose plugin gets a signal while it holds git's locks on the host.
func (u user) signalledAtCheckout(signal string) user {
	u.write(u.home+"/wrapped/git", `#!/bin/sh
case "$*" in "read-tree -i"*) echo $PPID >"$HOME/plugin.pid"; kill -s `+signal+` $PPID ;; esac
exec `+u.run("sh", "-c", "command -v git")+` "$@"`)
	u.run("chmod", "+x", u.home+"/wrapped/git")
	return u.with("PATH=" + u.home + "/wrapped:" + u.run("printenv", "PATH"))
}

func TestAWaitNamesASuspendedCommandAndAKillLeavesNoLock(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.start("topic")
	host := r.worktree("topic")
	commit := r.run("docker", "exec", r.container("topic", "workspace"), "sh", "-ec", "echo s >s; git add s; git commit -qm Inside; git rev-parse HEAD")
	r.signalledAtCheckout("STOP").background("sync-out", "topic")
	eventually(t, "the first command is suspended", func() bool { return r.exists("../plugin.pid") && r.read("../plugin.pid") != "" })
	pid := r.read("../plugin.pid")
	host.write("h", "h")
	assertFails(t, host.try("git", "add", "h"), 128, "index.lock")

	waiting := r.background("exec", "topic", "--", "true")
	waiting.expect("Waiting for another command (process " + pid + ", `docker sandbox sync-out topic`)")
	r.run("sh", "-c", "kill -s KILL "+pid)
	assert.Equal(t, waiting.wait(), 0)
	host.git("add", "h")
	assert.Equal(t, host.git("status", "--porcelain"), "A  h")
	assert.Equal(t, r.tip("topic"), commit)
}

func TestARunEndsThoughTheEngineIsFrozen(t *testing.T) {
	t.Parallel()
	u := newUser(t).install()
	proxy := newEngineProxy(t, "unix", u.path("engine.sock"))
	r := u.with("DOCKER_HOST=" + proxy.host).initRepo("app")
	r.agentScript("commit Before; echo waiting; sleep 600")
	r.start("topic", "--mode", "copy")
	run := r.background("run", "topic", "--prompt", "Work", "--timeout", "25s")
	run.expect("waiting")
	thaw := proxy.freeze()
	defer thaw()
	run.expect("has not answered for 30s")
	assert.Assert(t, run.wait() != 0)

	thaw()
	r.must("sync-out", "topic")
	assert.Equal(t, r.lastSubject("topic"), "Before")
}
