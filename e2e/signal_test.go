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

func TestSignalsEndCommandsAndLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.start("topic")
	project := r.inspect("topic").Project
	workspace := project + "-workspace-1"

	r.assertShellFollowsItsTerminal(workspace)

	term := r.terminal("exec", "topic", "--", "sh", "-c", lingering)
	term.expect("ready")
	term.send(ctrlC)
	assert.Equal(t, term.wait(), 130)
	assert.Equal(t, term.modes(), term.initialModes)
	r.assertNothingLingers(workspace)

	exec := r.background("exec", "topic", "--", "sh", "-c", "git commit -q --allow-empty -m Interrupted; "+lingering)
	exec.expect("ready")
	assert.NilError(t, exec.cmd.Process.Signal(syscall.SIGTERM))
	assert.Assert(t, exec.wait() != 0)
	r.assertNothingLingers(workspace)
	assert.Equal(t, r.lastSubject("topic"), "Interrupted")

	foreground := r.background("start", "topic")
	foreground.expect("Streaming logs")
	assert.NilError(t, foreground.cmd.Process.Signal(syscall.SIGTERM))
	assert.Equal(t, foreground.wait(), 130)
	assert.Assert(t, cmp.Len(r.resources("container", project), 0))
}

func (u user) assertShellFollowsItsTerminal(workspace string) {
	term := u.terminal("shell", "topic")
	term.send(`until [ "$(stty size)" = "24 200" ]; do sleep 0.1; done; echo fir""st in $PWD` + "\n")
	term.expect("first in /workspace")
	term.resize(40, 120)
	term.send(`until [ "$(stty size)" = "40 120" ]; do sleep 0.1; done; echo resi""zed` + "\n")
	term.expect("resized")

	term.send("sh -c '" + lingering + "'\n")
	term.expect("ready")
	term.send(ctrlC)
	u.assertNothingLingers(workspace)
	term.send("exit 5\n")
	assert.Equal(u.t, term.wait(), 5, "Ctrl-C ends the command, not the shell")
	assert.Equal(u.t, term.modes(), term.initialModes)
}

func (u user) assertNothingLingers(workspace string) {
	u.t.Helper()
	eventually(u.t, "the command has ended in the workspace", func() bool {
		return !strings.Contains(u.run("docker", "top", workspace), lingeringProcess)
	})
}
