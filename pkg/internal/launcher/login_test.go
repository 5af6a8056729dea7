package launcher_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/launcher"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest/workflowtest"
)

func subscription(token string) agent.LoginFiles {
	const format = `{"claudeAiOauth": {"accessToken": %[1]q, "refreshToken": %[1]q}}`
	return agent.LoginFiles{".credentials.json": fmt.Appendf(nil, format, token)}
}

func TestALoginIsUsedBeforeAKey(t *testing.T) {
	t.Setenv("ANTHROPIC_API_KEY", "the-hosts-key")
	w := newSandbox(t, "")
	agents := &workflowtest.Agents{
		Act: workflowtest.Replaying("claude"), Logins: subscription("the-token"), Environment: []string{"ANTHROPIC_API_KEY=inherited"},
	}
	ask := func(l *launcher.Launcher) (*launcher.Session, workflowtest.Call) {
		session := open(t, w, l, "claude")
		_, err := session.Ask(t.Context(), launcher.Request{})
		assert.NilError(t, err)
		return session, agents.Calls()[0]
	}

	command := agents.Launcher(w)
	session, call := ask(command)
	assert.Check(t, !strings.Contains(strings.Join(call.Env, " "), "the-hosts-key"))
	assert.Check(t, cmp.Contains(call.File("/sandbox/setup.json"), `"unset":["ANTHROPIC_API_KEY"]`))
	assert.Check(t, cmp.Equal(session.Secrets().Hide("the-token the-hosts-key"), "[hidden] [hidden]"))

	// A batch does not turn to the key when the login expires, and says its choice once.
	agents.Logins = subscription("")
	_, call = ask(command)
	assert.Check(t, !strings.Contains(strings.Join(call.Env, " "), "the-hosts-key"))
	assert.Check(t, cmp.Equal(strings.Count(w.Said(), "claude uses its subscription login; to use ANTHROPIC_API_KEY"), 1))

	// The notice's way to choose the key is another volume, which is empty.
	t.Setenv(agent.LoginVariable, "unused")
	agents.Logins = nil
	_, other := ask(agents.Launcher(w))
	assert.Check(t, cmp.Contains(other.Env, "ANTHROPIC_API_KEY=the-hosts-key"))
	assert.Check(t, cmp.Contains(w.Said(), "claude uses ANTHROPIC_API_KEY"))
	assert.Check(t, cmp.Equal(other.Mounts[0].Source, call.Mounts[0].Source+"-unused"))
}

func TestAskStartsAgainWhenAnotherAgentHadTheLogin(t *testing.T) {
	t.Parallel()
	w, agents := newSandbox(t, ""), &workflowtest.Agents{}
	works := workflowtest.Replaying("claude")
	refused := exitsSaying(1, "OAuth session expired and could not be refreshed")
	busy := exitsSaying(1, "another Claude Code process is refreshing it")
	refusedAndStored := func(token string) act {
		return func(c workflowtest.Call) error {
			agents.Logins = subscription(token)
			return refused(c)
		}
	}
	const expired = "claude is not logged in; run `docker sandbox login claude`. It said: exit code 1\n  OAuth session expired"
	for name, c := range map[string]struct {
		act         act
		calls       int
		said, fails string
	}{
		"renewed by another": {act: workflowtest.InTurn(refusedAndStored("new-token"), works), calls: 2, said: "was renewed meanwhile"},
		"never renewed":      {act: refused, calls: 1, fails: expired},
		"blanked":            {act: refusedAndStored(""), calls: 1, fails: expired},
		"renewed too often": {
			act:   workflowtest.InTurn(refusedAndStored("2"), refusedAndStored("3"), refusedAndStored("4")),
			calls: 3, fails: expired,
		},
		"locked for a while": {act: workflowtest.InTurn(busy, busy, works), calls: 3, said: "Another claude holds the login's lock"},
		"locked for good":    {act: busy, calls: 37, fails: "another Claude Code process"},
	} {
		t.Run(name, func(t *testing.T) {
			agents.Act, agents.Logins = c.act, subscription("old-token")
			session := open(t, w, agents.Launcher(w), "claude")
			var err error
			synctest.Test(t, func(t *testing.T) { _, err = session.Ask(t.Context(), launcher.Request{}) })
			assert.Check(t, cmp.Len(agents.Calls(), c.calls))
			assert.Check(t, cmp.Contains(w.Said(), c.said))
			if c.fails != "" {
				assert.ErrorContains(t, err, c.fails)
				return
			}
			assert.NilError(t, err)
			tokens := string(agents.Logins[".credentials.json"]) + " old-token"
			assert.Check(t, !strings.Contains(session.Secrets().Hide(tokens), "-token"))
		})
	}
}

func TestLogin(t *testing.T) {
	t.Setenv("CODEX_API_KEY", "the-hosts-key")
	t.Setenv("SSH_CONNECTION", "192.0.2.1 50000 192.0.2.2 22")
	agents := &workflowtest.Agents{Act: func(workflowtest.Call) error { return nil }}
	login := func(settings config.Agent, args ...string) error {
		chosen, err := agent.Choose(settings, "", "")
		assert.NilError(t, err)
		process := engine.Process{Args: args}
		return launcher.Login(t.Context(), agents.LoginEngine(), event.Reporter{}, chosen, config.Config{}, process)
	}
	codex := config.Agent{Name: "codex"}

	assert.NilError(t, login(codex))
	assert.NilError(t, login(codex, "--with-api-key"))
	calls := agents.Calls()
	for i, args := range []string{"/codex login --device-auth", "/codex login --with-api-key"} {
		assert.Check(t, strings.HasSuffix(strings.Join(calls[i].Args, " "), args), calls[i].Args)
		assert.Check(t, !strings.Contains(strings.Join(calls[i].Env, " "), "the-hosts-key"))
		assert.Check(t, cmp.Regexp(`^docker-sandbox-login-codex-\d+$`, calls[i].Mounts[0].Source))
	}

	assert.Check(t, cmp.ErrorContains(login(config.Agent{Command: []string{"my-agent"}}), "agent.command has no login"))
	t.Setenv(agent.LoginVariable, "a/b")
	assert.Check(t, cmp.ErrorContains(login(codex), `DOCKER_SANDBOX_LOGIN is "a/b"`))
}
