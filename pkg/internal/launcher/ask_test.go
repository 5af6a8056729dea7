package launcher_test

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/launcher"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest/workflowtest"
)

type act = func(workflowtest.Call) error

func exitsSaying(code int, stderr string) act {
	return func(c workflowtest.Call) error {
		fmt.Fprintln(c.Stderr, stderr)
		return &engine.ExitError{Code: code}
	}
}

func TestAskExplainsHowTheAgentEnded(t *testing.T) {
	t.Parallel()
	w, agents := newSandbox(t, customAgent), &workflowtest.Agents{}
	l, sessions := agents.Launcher(w), map[string]*launcher.Session{}
	for _, name := range append(agent.Names(), "") {
		sessions[name] = open(t, w, l, name)
	}
	replay := workflowtest.Replaying
	notLoggedIn := func(name string) string {
		return fmt.Sprintf("%[1]s is not logged in; run `docker sandbox login %[1]s`", name)
	}
	for name, c := range map[string]struct {
		agent string
		act   act
		want  string
	}{
		"claude's key is refused":    {"claude", replay("claude-bad-key"), notLoggedIn("claude")},
		"claude has no login":        {"claude", replay("claude-no-login"), notLoggedIn("claude")},
		"codex's key is refused":     {"codex", replay("codex-bad-key"), notLoggedIn("codex")},
		"gemini's key is refused":    {"gemini", replay("gemini-bad-key"), notLoggedIn("gemini")},
		"opencode's key is refused":  {"opencode", replay("opencode-bad-key"), notLoggedIn("opencode")},
		"only stderr says why":       {"gemini", exitsSaying(41, "Please set an Auth method"), notLoggedIn("gemini")},
		"claude stops at its budget": {"claude", replay("claude-budget"), agent.ErrOverBudget.Error()},
		"silent":                     {"claude", workflowtest.Call.Hang, agent.ErrIdle.Error()},
		"a command fails":            {"", exitsSaying(7, "Out of luck"), "the agent failed: exit code 7\n  Out of luck"},
		"killed for no known reason": {"", exitsSaying(137, "Killed"), "or for lack of memory (see limits.memory"},
		"a command has no login":     {"", exitsSaying(1, "HTTP 401"), "the agent failed: exit code 1\n  HTTP 401"},
		"the engine fails":           {"", func(workflowtest.Call) error { return errors.New("no space") }, "the agent failed: no space"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				agents.Act = c.act
				_, err := sessions[c.agent].Ask(t.Context(), launcher.Request{Prompt: "Work", Idle: time.Minute})
				assert.Check(t, cmp.ErrorContains(err, c.want))
				_, exited := errors.AsType[*engine.ExitError](err)
				assert.Check(t, !exited, "the agent's exit code could become ours")
				assert.Check(t, cmp.Len(agents.Calls(), 1))
			})
		})
	}
}

func TestAnAgentThatHasFailedIsNotUnderWayWhileItsContainerEnds(t *testing.T) {
	t.Parallel()
	w, agents := newSandbox(t, customAgent), &workflowtest.Agents{}
	session := open(t, w, agents.Launcher(w), "claude")
	synctest.Test(t, func(t *testing.T) {
		agents.Act = func(c workflowtest.Call) error {
			defer time.Sleep(15 * time.Second)
			return c.Replay("claude-bad-key")
		}
		_, err := session.Ask(t.Context(), launcher.Request{Prompt: "Work"})
		assert.ErrorContains(t, err, "not logged in")
	})
	for _, e := range w.Events() {
		_, isUnderWay := e.Body.(event.AgentUnderWay)
		assert.Assert(t, !isUnderWay)
	}
}
