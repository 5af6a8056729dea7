package e2e

import (
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/icmd"
)

// inputBox is a text on each agent's screen once it takes input.
var inputBox = map[string]string{"claude": "shift+tab", "codex": "scripted", "gemini": "Type your message", "opencode": "Ask anything"}

func TestAnAgentOutlivesItsTerminal(t *testing.T) {
	t.Parallel()
	for _, agent := range realAgents[:2] {
		t.Run(agent.name, func(t *testing.T) { assertOutlivesItsTerminal(t, agent) })
	}
}

// submit is ask for a message after which the model's request is the only sign.
func (term *terminal) submit(m model, message string) {
	term.t.Helper()
	earlier := len(m.requests())
	term.send(message)
	eventually(term.t, "the agent has sent "+message, func() bool {
		time.Sleep(time.Second)
		sent := len(m.requests()) > earlier
		if !sent {
			term.send("\r")
		}
		return sent
	})
}

func assertOutlivesItsTerminal(t *testing.T, agent realAgent) {
	t.Parallel()
	u, _ := asUnknownUser(newUser(t)) // Gemini takes its hooks only from a file of root's
	r := u.install().initRepo("app").withModelKeys()
	r.start("topic")
	m := r.model("topic", shellStep("until [ -e go ]; do sleep 0.1; done; git commit -q --allow-empty -m Alone"), textStep("Marmalade?"))
	first := r.terminal("agent", "topic", "--agent", agent.name, "--model", agent.model)
	first.expect(inputBox[agent.name])
	assert.Equal(t, r.inspect("topic").AgentState, "waiting")
	first.submit(m, "Quince")
	first.hangUp()
	r.awaitAgentState("topic", "working")
	assertContains(t, r.must("list"), "AGENT", "working ("+agent.name+")")

	r.worktree("topic").write("go", "")
	assert.Equal(t, r.must("wait", "topic"), "topic: waiting\n  Marmalade?")
	eventually(t, "the commit is on the host", func() bool { return r.lastSubject("topic") == "Alone" })
	assertContains(t, r.must("logs", "topic", "--agent", "--no-follow"), "git commit", "Marmalade?")

	second := r.terminalOfSize(40, 90, "attach", "topic")
	eventually(t, "the screen is back, at the new size", func() bool {
		shown := second.screen(40, 90).String()
		return strings.Contains(shown, "Quince") && strings.Contains(shown, "Marmalade?") &&
			r.run("docker", "exec", r.agents("topic")[0], "stty", "-F", "/dev/pts/0", "size") == "40 90"
	})

	// Some agents have no hook for a turn that fails, and some have none for one that is cancelled.
	m.script(step{Status: 400})
	second.submit(m, "Fail")
	r.awaitAgentState("topic", "waiting")
	m.script(step{Stall: true})
	second.submit(m, "Stall")
	r.awaitAgentState("topic", "working")
	eventually(t, "Escape has cancelled the turn", func() bool {
		second.send("\x1b")
		time.Sleep(2 * time.Second)
		return r.inspect("topic").AgentState == "waiting"
	})

	if agent.name == "claude" { // which has no hook for the start of this turn
		m.script(step{Stall: true})
		second.send("\x15!") // after Ctrl-U, since a cancelled prompt is back in the box
		second.submit(m, "sleep 3")
		r.awaitAgentState("topic", "working")
	}
	second.send(ctrlBackslash)
	assert.Equal(t, second.wait(), 0)
	assert.Equal(t, second.modes(), second.initialModes)
	assert.Check(t, !second.screen(40, 90).IsAltScreen())
	assert.Equal(t, r.must("stop", "topic", "--agent"), "Stopped "+agent.name+" in topic")
	r.awaitNoAgentLeft("topic")
	assert.Equal(t, r.inspect("topic").State+" "+r.inspect("topic").AgentState, "running interrupted")
}

func TestAnEarlyErrorReachesTheTerminalAndAnOutageIsWaitedOut(t *testing.T) {
	t.Parallel()
	r := newRepo(t).withModelKeys()
	r.configure("env: [CLAUDE_CODE_MAX_RETRIES=0]\n")
	r.start("topic")
	m := r.model("topic", step{Status: 401})
	assertFails(t, r.sandbox("run", "topic", "-d", "--prompt", "Work"), 1, "claude is not logged in")

	m.script(step{Status: 401})
	assertFails(t, r.sandbox("claude", "topic", "-d", "--", "Work"), 1, "ANTHROPIC_API_KEY", "401")

	m.script(step{Status: 500}, commitStep("After the outage"), completeStep())
	assertFails(t, r.sandbox("run", "topic", "-d", "--resume"), 0, "got no answer from its API")
	assertContains(t, r.must("wait", "topic"), "topic: done", "Completed after 1 round", "After the outage")
	assert.Check(t, r.inspect("topic").Cost > 0)
}

// The agent runs the file "script", so one sandbox serves every case.
func TestInTheBackground(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.agentScript(`. ./script`)
	// All tests share the usual config.yaml. This sandbox has no port that could collide with theirs.
	r = r.with("DOCKER_SANDBOX_HOME=" + r.path("../state"))
	t.Cleanup(r.cleanAll)
	r.write("../state/config.yaml", "notify: [sh, -c, 'cat >>notified']\n")
	r.write(".git/info/exclude", "script\n")
	r.start("topic")

	t.Run("a question", func(t *testing.T) { testAQuestionIsAnswered(t, r.during(t)) })
	t.Run("a run is killed", func(t *testing.T) { testAKilledRunIsResumed(t, r.during(t)) })
	t.Run("an agent is killed", func(t *testing.T) { testAKilledSupervisorLeavesNoAgent(t, r.during(t)) })
	t.Run("other commands", func(t *testing.T) { testNobodyIsCutOffUnasked(t, r.during(t)) })
}

func testAQuestionIsAnswered(t *testing.T, r user) {
	r.worktree("topic").write("script", `if grep -q 'Blue, please'; then finish; else echo 'Red or blue? <promise>BLOCKED</promise>'; fi`)
	r.must("run", "topic", "-d", "--prompt", "Paint the shed")
	assertContains(t, r.sandbox("wait", "topic").Assert(t, icmd.Expected{ExitCode: 4}).Stdout(), "topic: blocked", "Red or blue?", "--resume")
	r.awaitNoAgentLeft("topic")
	notified := decode[sandboxInfo](t, r.read("../state/notified"))
	assert.DeepEqual(t, notified, sandboxInfo{Branch: "topic", Agent: "command", AgentState: "blocked", LastMessage: "Red or blue?"})
	r.runAgent("topic", 0, "complete", "--resume", "--prompt", "Blue, please")
}

func testAKilledRunIsResumed(t *testing.T, r user) {
	r.worktree("topic").write("script", "commit Half; echo Waiting; sleep 600")
	starting := r.terminal("run", "topic", "-d", "--prompt", "Paint the shed")
	starting.expect("Round 1")
	starting.hangUp()
	view := r.terminal("attach", "topic", "--detach-keys", "ctrl-a,d")
	view.expect("Waiting")
	view.send("\x01d")
	assert.Equal(t, view.wait(), 0)
	assert.Equal(t, view.modes(), view.initialModes)

	r.killSupervisor()
	assertFails(t, r.sandbox("wait", "topic"), 130, "--resume")
	assert.Equal(t, r.inspect("topic").AgentState, "interrupted")
	r.awaitNoAgentLeft("topic")

	r.run("flock", "../lock", "docker", "sandbox", "run", "topic", "-d", "--resume")
	r.run("flock", "--nonblock", "../lock", "true")
	r.run("docker", "kill", r.agents("topic")[0])
	assertFails(t, r.sandbox("wait", "topic"), 1, "killed")
	r.awaitNoAgentLeft("topic")

	r.worktree("topic").write("script", "grep -q 'Paint the shed'; commit Whole; finish")
	assertContains(t, r.must("run", "topic", "--resume"), "Completed")
	assertContains(t, r.git("log", "--format=%s", "topic"), "Whole\nHalf")
}

// fullScreen takes the alternate screen and the mouse, and commits when it is asked to end.
const fullScreen = `trap 'commit Farewell; exit' TERM; printf '\033[?1049h\033[?1000hIn %s' "$TERM_PROGRAM"; while :; do sleep 0.1; done`

func assertRestored(t *testing.T, term *terminal) {
	t.Helper()
	term.expect("\x1b[?1000l\x1b[?1049l")
	term.wait()
	assert.Equal(t, term.modes(), term.initialModes)
}

func testAKilledSupervisorLeavesNoAgent(t *testing.T, r user) {
	r.worktree("topic").write("script", fullScreen)
	first := r.with("TERM_PROGRAM=iTerm.app").terminal("agent", "topic")
	first.expect("In iTerm.app")
	second := r.terminal("attach", "topic")
	second.expect("In iTerm.app")
	assertRestored(t, first)
	first.expect("Another terminal has attached")

	r.killSupervisor()
	assertRestored(t, second)
	assert.Equal(t, second.wait(), 130)
	r.awaitNoAgentLeft("topic")
}

func testNobodyIsCutOffUnasked(t *testing.T, r user) {
	r.worktree("topic").write("script", fullScreen)
	agent := r.terminal("agent", "topic")
	agent.expect("In ")
	shell := r.terminal("exec", "topic", "--", "sh", "-c", `printf '\033[?1049h\033[?1000hEditing'; sleep 600`)
	shell.expect("Editing")
	workspace := r.container("topic", "workspace")

	r.must("restart", "topic", "--build") // the image stays the same
	settings := r.read("sandbox.yaml")
	r.write("sandbox.yaml", settings+"\nenv: [NEW=1]\n")
	for _, command := range []string{"start", "restart", "clean", "sync-in"} {
		assertFails(t, r.sandbox(command, "topic"), 1, "stop topic --agent")
	}
	r.write("sandbox.yaml", settings+"\n")
	for _, command := range [][]string{{"stop", "topic"}, {"compose", "topic", "--", "restart"}} {
		asking := r.terminal(command...)
		asking.expect("the agent and 1 shell are at work")
		asking.send("n\r")
		assert.Equal(t, asking.wait(), 1)
	}
	assert.Equal(t, r.container("topic", "workspace"), workspace)

	before := r.tip("topic")
	assertFails(t, r.sandbox("clean", "topic", "--force"), 0, "the agent and 1 shell are at work")
	assertRestored(t, agent)
	assertRestored(t, shell)
	assert.Equal(t, r.git("log", "-1", "--format=%s %P", "topic"), "Farewell "+before)
}
