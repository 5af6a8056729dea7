//go:build long

package e2e

import (
	"testing"

	"gotest.tools/v3/assert"
)

func TestTheDashboardBesideAnAgentAndAShell(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.agentScript(`echo "Say something"; while read -r line; do echo "You said $line"; echo "$line" >shared; done`)
	r.start("other", "--mode", "copy")
	r.sh("other", "echo mine >shared")
	r.must("agent", "chat", "-y", "-d")
	ui := r.dashboard(40, 160)
	ui.see(`> chat +running +working`)

	ui.press(enter, "Say something")
	ui.press("hello"+enter, "You said hello")
	ui.press(ctrlBackslash, `chat +running +working +\+0 -0\* +other(?s:.*)Detached`)

	ui.press("d"+down+enter, "clean chat failed: the agent is at work")
	shell := r.terminal("shell", "chat")
	shell.expect("/workspace")
	ui.press("x"+down+down+enter, "the agent and 1 shell are at work")
	ui.press("n", "stop chat failed: cancelled")
	assert.Equal(t, r.inspect("chat").AgentState, "working")

	r.run("docker", "kill", r.container("other", "workspace"))
	ui.see(`other +stopped`)
	r.killSupervisor()
	ui.see(`chat +running +interrupted`)
	ui.hangUp()
}

func TestTheDashboardOfAllRepositories(t *testing.T) {
	t.Parallel()
	u := newUser(t).install()
	u = u.with("DOCKER_SANDBOX_HOME=" + u.path("state")) // so that it has no other test's repositories
	first, second := u.initRepo("first"), u.initRepo("second")
	first.start("every-first")
	ui := u.dashboard(24, 80, "--all-repos")
	second.start("every-second")
	ui.see(`first +every-first +running(?s:.*)second +every-second +running`)
	ui.press("jxy", `every-second +stopped(?s:.*)Stopped every-second\s+n task`)
	assert.Equal(t, first.inspect("every-first").State, "running")
	ui.quit()
}
