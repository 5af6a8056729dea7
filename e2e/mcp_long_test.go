//go:build long

package e2e

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

// hostClaude installs the Claude CLI that the agents' images get, and returns its program.
func (u user) hostClaude() string {
	u.t.Helper()
	pins, err := os.ReadFile("env/stand-ins/node/fetch.sh")
	assert.NilError(u.t, err)
	pinned := string(regexp.MustCompile(`@anthropic-ai/claude-code@\S+`).Find(pins))
	installer := u.run("docker", "create", nodeImage(), "npm", "install", "--global", "--prefix", "/claude", pinned)
	defer u.run("docker", "rm", installer)
	u.run("docker", "start", "--attach", installer)
	u.run("docker", "cp", installer+":/claude", u.home)
	return u.home + "/claude/bin/claude"
}

func TestClaudeHandsATaskToASandbox(t *testing.T) {
	t.Parallel()
	call := func(tool, input string) step { return step{Tool: "mcp__sandbox__" + tool, Input: input} }
	const wait = `{"branch": "helper", "seconds": 50}`
	r, m := newRepo(t).withSharedModel(slices.Concat(
		[]step{call("run", `{"branch": "helper", "prompt": "Write the greeting"}`)},
		slices.Repeat([]step{call("wait", wait)}, 5), // enough for a first build
		[]step{call("diff", `{"branch": "helper"}`), textStep("The helper has finished.")},
	)...)
	r.agentScript(`sleep 3; commit "Hello from the sandbox"; finish`)
	claude := r.hostClaude()

	r.run(claude, "mcp", "add", "sandbox", "--", "docker", "sandbox", "mcp")
	assert.Equal(t, r.run(claude, "--allowedTools=mcp__sandbox", "--print", "Delegate the greeting"), "The helper has finished.")
	m.assertHas(m.last(), "This goes on as job 1", "helper: done", "+Hello from the sandbox")
	assert.Equal(t, r.lastSubject("helper"), "Hello from the sandbox")
}

func TestWhatAnMCPClientCannotDo(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.agentScript(`echo Asleep; sleep 600`)
	c := r.mcpClient(t)

	r.must("run", "busy", "-y", "-d", "--prompt", "Sleep")
	assertContains(t, c.call("rewind", `{"branch": "busy"}`), "error: ", "the agent is at work")
	assertContains(t, c.call("run", `{"branch": "busy", "prompt": " "}`), "error: ", "the prompt is empty")

	// A client that goes takes its commands with it, and leaves its agents.
	c.callOnce("exec", `{"branch": "busy", "command": "sleep 777"}`)
	assert.NilError(t, c.session.Close())
	eventually(t, "the command has ended", func() bool {
		return !strings.Contains(r.sh("busy", `cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\0' ' '`), "sleep 777")
	})
	assert.Equal(t, r.inspect("busy").AgentState, "working")

	r.commitFiles(map[string]string{"compose.yaml": idleAnchor + "services: {root: {<<: *idle, privileged: true}}"})
	c = r.with("IDLE_IMAGE=" + nodeImage()).mcpClient(t)
	assertContains(t, c.call("start", `{"branch": "shared"}`), "error: ", "--share")
}

func TestAnMCPClientCannotResumeATaskThatPublishes(t *testing.T) {
	t.Parallel()
	runOnGitea(t, map[string]func(*testing.T, hosted){"Resume": func(t *testing.T, h hosted) {
		h.agentScript(askingAgent, "forge: {type: gitea, url: '"+h.gate.url+"'}")
		h.runAgent("topic", 4, "blocked", "--publish")
		reply := h.mcpClient(t).call("run", `{"branch": "topic", "prompt": "Blue", "resume": true}`)
		assertContains(t, reply, "error: ", "the last task publishes its branch")
		assert.Equal(t, len(h.pulls()), 0)
	}})
}
