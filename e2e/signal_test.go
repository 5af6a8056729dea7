package e2e

import (
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

// A command whose output, unlike its echoed text, says "ready", and which then stays.
const (
	lingering        = `echo rea""dy; sleep 4321`
	lingeringProcess = "sleep 4321"
)

func (u user) assertNothingLingers(branch string) {
	u.t.Helper()
	workspace := u.container(branch, "workspace")
	eventually(u.t, "the command has ended in the workspace", func() bool {
		return !strings.Contains(u.run("docker", "top", workspace), lingeringProcess)
	})
}

func TestShellInATerminal(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.start("topic")

	term := r.terminal("shell", "topic")
	term.send(`until [ "$(stty size)" = "24 200" ]; do sleep 0.1; done; echo fir""st in $PWD` + "\n")
	term.expect("first in /workspace")
	term.resize(40, 120)
	term.send(`until [ "$(stty size)" = "40 120" ]; do sleep 0.1; done; echo resi""zed` + "\n")
	term.expect("resized")

	term.send("sh -c '" + lingering + "'\n")
	term.expect("ready")
	term.send(ctrlC)
	r.assertNothingLingers("topic")
	term.send("exit 5\n")
	assert.Equal(t, term.wait(), 5, "Ctrl-C ends the command, not the shell")
	assert.Equal(t, term.modes(), term.initialModes)
}

func TestCtrlCEndsExec(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.start("topic")

	term := r.terminal("exec", "topic", "--", "sh", "-c", lingering)
	term.expect("ready")
	term.send(ctrlC)
	assert.Equal(t, term.wait(), 130)
	assert.Equal(t, term.modes(), term.initialModes)
	r.assertNothingLingers("topic")
}

func TestSigtermEndsExec(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.start("topic")

	p := r.background("exec", "topic", "--", "sh", "-c", "git commit -q --allow-empty -m Interrupted; "+lingering)
	p.expect("ready")
	assert.NilError(t, p.cmd.Process.Signal(syscall.SIGTERM))
	assert.Assert(t, p.wait() != 0)
	r.assertNothingLingers("topic")
	assert.Equal(t, r.git("log", "-1", "--format=%s", "topic"), "Interrupted")
}

const postgresReady = "ready to accept connections"

func TestCtrlCStopsAForegroundStart(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.configure("addons: [postgres]\n")

	term := r.terminal("start", "foreground", "-y")
	term.expect(postgresReady)
	term.send(ctrlC)
	assert.Equal(t, term.wait(), 130)
	assert.Equal(t, term.modes(), term.initialModes)
	assert.Assert(t, cmp.Len(r.resources("container", r.inspect("foreground").Project), 0))
}

func TestSigtermStopsAForegroundStart(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.configure("addons: [postgres]\n")

	p := r.background("start", "terminated", "-y")
	p.expect(postgresReady)
	assert.NilError(t, p.cmd.Process.Signal(syscall.SIGTERM))
	assert.Equal(t, p.wait(), 130)
	assert.Assert(t, cmp.Len(r.resources("container", r.inspect("terminated").Project), 0))
}

func TestCtrlCLeavesLogsButNotTheSandbox(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.configure("addons: [postgres]\n")
	r.start("followed")

	term := r.terminal("logs", "followed")
	term.expect(postgresReady)
	r.sql("followed", "do $$ begin raise log 'a later line'; end $$")
	term.expect("a later line")
	term.send(ctrlC)
	assert.Equal(t, term.wait(), 130)
	assert.Equal(t, r.inspect("followed").State, "running")
}
