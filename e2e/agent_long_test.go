//go:build long

package e2e

import (
	"encoding/base64"
	"fmt"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/icmd"
)

func TestOtherAgentsInATerminal(t *testing.T) {
	t.Parallel()
	for _, agent := range realAgents[1:] {
		t.Run(agent.name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t).withModelKeys()
			r.start("topic")
			r.model("topic", commitStep("Typed work"), textStep("Marmalade"))
			term := r.terminal("agent", "topic", "--agent", agent.name, "--model", agent.model)
			term.expect(inputBox[agent.name])
			term.ask("Quince", "Marmalade")
			term.expect("Marmalade")
			eventually(t, "the commit is on the host", func() bool { return r.lastSubject("topic") == "Typed work" })
			term.ask("/quit", "")
			assert.Equal(t, term.wait(), 0)
		})
	}
}

func TestOtherAgentsOutliveTheirTerminal(t *testing.T) {
	t.Parallel()
	for _, agent := range realAgents[2:] {
		t.Run(agent.name, func(t *testing.T) { assertOutlivesItsTerminal(t, agent) })
	}
}

func TestLoginLastsAcrossSandboxes(t *testing.T) {
	t.Parallel()
	r := newRepo(t).withModelURLs()
	r.logInToCodex()

	assertLoggedIn := func(branch string) {
		t.Helper()
		r.start(branch)
		m := r.model(branch, completeStep())
		defer m.close()
		r.runAgent(branch, 0, "complete", "--agent", "codex", "--model", "scripted")
		assert.Equal(t, m.last().Key, loginKey)
	}
	assertLoggedIn("one")
	r.must("stop", "one")
	assertLoggedIn("one")
	r.must("clean", "one")
	assertLoggedIn("two")
}

func TestClaudeWithASpentLoginOrWithNone(t *testing.T) {
	t.Parallel()
	r := newRepo(t).withModelKeys()
	m := r.refreshClaudesTogether("one")

	r.storeLogin("claude", ".credentials.json", expiredClaudeLogin("refresh-spent"))
	assertContains(t, r.runAgent("one", 1, "failed").Error, "OAuth session expired", "docker sandbox login claude")

	m.script(textStep("Paid for"))
	other := r.with("DOCKER_SANDBOX_LOGIN=unused-" + filepath.Base(r.home))
	other.sandbox("claude", "one", "--", "-p", "Hello").Assert(t, icmd.Expected{Out: "Paid for", Err: "claude uses ANTHROPIC_API_KEY"})
	assert.Equal(t, m.last().Key, modelKey)
	assertFails(t, other.sandbox("claude", "one", "--", "--no-such-flag"), 1, "--no-such-flag")
}

// expiredCodexLogin has tokens in the form that Codex reads the account and the expiry from.
func expiredCodexLogin() string {
	encode := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	token := encode(`{"alg": "none"}`) + "." +
		encode(`{"exp": 1000, "https://api.openai.com/auth": {"chatgpt_plan_type": "plus", "chatgpt_account_id": "dummy"}}`) + ".access-0"
	return fmt.Sprintf(`{"auth_mode": "chatgpt", "last_refresh": "2020-01-01T00:00:00Z",
		"tokens": {"id_token": %[1]q, "access_token": %[1]q, "refresh_token": "refresh-0", "account_id": "dummy"}}`, token)
}

// Codex has no lock for a refresh, so one of the two is refused and has to start again.
func TestTwoCodexesRefreshOneLogin(t *testing.T) {
	t.Parallel()
	branches := []string{"one", "two"}
	r := newRepo(t).withModelKeys()
	m := r.modelWithTokenServer("auth.openai.com", branches, step{Text: completeStep().Text, Forever: true})
	r.storeLogin("codex", "auth.json", expiredCodexLogin())

	r.runTogether(branches, "--agent", "codex", "--model", "scripted")
	assertContains(t, r.inLogin("codex", "cat auth.json"), "refresh-1")
	assert.Check(t, cmp.Equal(m.last().Key, "access-1"))
}

// ownImage builds a user's image: the workspace's, changed by a command.
func (u user) ownImage(name, command string) string {
	u.t.Helper()
	u.start("plain")
	base := u.run("docker", "inspect", "--format", "{{.Config.Image}}", u.container("plain", "workspace"))
	u.write("../image/Dockerfile", "FROM "+base+"\nRUN "+command+"\n")
	image := "docker-sandbox-test/" + name
	u.with("DOCKER_BUILDKIT=0").run("docker", "build", "--quiet", "--tag", image, "../image")
	return image
}

func TestAgentOnAnImageWithoutNode(t *testing.T) {
	t.Parallel()
	r := newRepo(t).withModelKeys()
	r.configure("workspace: {image: " + r.ownImage("no-node", "rm -rf /opt/node /usr/local/bin/*") + "}\nagent: {name: gemini, model: gemini-2.5-pro}\n")
	r.start("topic")
	r.model("topic", shellStep("command -v node || git commit --allow-empty -m 'No Node here'"), completeStep())
	r.runAgent("topic", 0, "complete")
	assert.Equal(t, r.lastSubject("topic"), "No Node here")
}

func TestAgentOnAnImageThatCannotTakeIt(t *testing.T) {
	t.Parallel()
	r := newRepo(t).withModelKeys()
	// Node needs this library, and neither git nor the shell does.
	image := r.ownImage("no-libm", "rm /lib/*/libm.so.6")
	r.configure("workspace: {image: " + image + "}\n")
	assertFails(t, r.sandbox("agent", "topic", "-y", "--agent", "gemini"), 1, "cannot add gemini", image, "libm.so.6", "agent.command")
}

func TestClaudeEvaluatesInTheREPL(t *testing.T) {
	t.Parallel()
	r := newClojureRepo(t).withModelKeys()
	r.configure("addons: []\nagent: {command: [clj-nrepl-eval]}\n")
	r.start("topic")
	m := r.model("topic", shellStep(`clj-nrepl-eval '(* 6 7)'`), completeStep())
	r.runAgent("topic", 0, "complete", "--agent", "claude")
	m.assertHas(m.requests()[0], "repl:7888", "clj-nrepl-eval")
	m.assertHas(m.last(), "=> 42")
	m.close()

	// The session that the tool remembers has gone with the REPL.
	r.must("stop", "topic")
	assertContains(t, r.must("agent", "topic", "--", "(+ 1 2)"), "=> 3")
}
