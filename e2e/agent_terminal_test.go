package e2e

import (
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

// ask types a message, and presses Enter until reply shows or the agent has exited.
// Agents drop an Enter that comes while they start, or take a quick one for part of a paste.
func (term *terminal) ask(message, reply string) {
	term.t.Helper()
	term.send(message)
	eventually(term.t, "the agent has answered "+message, func() bool {
		select {
		case <-term.exited:
			return true
		case <-time.After(time.Second):
		}
		term.mu.Lock()
		answered := reply != "" && strings.Contains(term.unread.String(), reply)
		term.mu.Unlock()
		if !answered {
			term.send("\r")
		}
		return answered
	})
}

func TestClaudeInATerminal(t *testing.T) {
	t.Parallel()
	r := newRepo(t).withModelKeys()
	r.start("topic")
	m := r.model("topic", commitStep("Typed work"), textStep("Marmalade"))

	// Any first-run question would stand between the start and this status line.
	term := r.terminal("claude", "topic")
	term.expect("shift+tab")
	term.ask("Quince", "Marmalade")
	term.expect("Marmalade")
	m.assertHas(m.last(), "Quince", "Your surroundings")
	eventually(t, "the commit is on the host", func() bool { return r.lastSubject("topic") == "Typed work" })

	term.resize(30, 77)
	term.expect(strings.Repeat("─", 77))
	eventually(t, "the agent's terminal has the new size", func() bool {
		return r.run("docker", "exec", r.agents("topic")[0], "stty", "-F", "/dev/pts/0", "size") == "30 77"
	})
	term.ask("/exit", "")
	assert.Equal(t, term.wait(), 0)
	assert.Equal(t, term.modes(), term.initialModes)
	assert.Check(t, cmp.Len(r.agents("topic"), 0))

	m.script(textStep("Resumed"))
	assert.Equal(t, r.must("claude", "topic", "--", "--continue", "-p", "Go on"), "Resumed")
	m.assertHas(m.last(), "Quince", "Marmalade")
}

func TestTwoAgentsInOneSandbox(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.agentScript(`trap 'exit 42' INT; echo "$1 has $(stty size)"; read -r subject; commit "$subject"; echo Committed; while :; do sleep 0.1; done`, copyMode)

	first := r.terminal("agent", "topic", "-y", "--", "first")
	first.expect("first has 24 200")
	second := r.terminal("agent", "topic", "--", "second one")
	second.expect("second one has")
	assert.Check(t, cmp.Len(r.agents("topic"), 2))

	for subject, term := range map[string]*terminal{"By the first": first, "By the second": second} {
		term.send(subject + "\r")
		term.expect("Committed")
		term.send(ctrlC)
		assert.Equal(t, term.wait(), 42)
		assert.Equal(t, term.modes(), term.initialModes)
		assert.Equal(t, r.lastSubject("topic"), subject)
	}
	assert.Equal(t, r.inspect("topic").State, "running")
}
