package e2e

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/icmd"
)

func TestLoginLastsAcrossSandboxes(t *testing.T) {
	t.Parallel()
	const key = "sk-dummy-key-given-to-login"
	r := newRepo(t).withModelURLs()
	login := r.in(r.home).command(dockerSandbox("login", "codex", "--", "--with-api-key")...)
	icmd.RunCmd(login, icmd.WithStdin(strings.NewReader(key+"\n"))).Assert(t, icmd.Success)

	assertLoggedIn := func(branch string) {
		t.Helper()
		r.start(branch)
		m := r.model(branch, completeStep())
		defer m.close()
		r.runAgent(branch, 0, "complete", "--agent", "codex", "--model", "scripted")
		assert.Equal(t, m.last().Key, key)
	}
	assertLoggedIn("one")
	r.must("stop", "one")
	assertLoggedIn("one")
	r.must("clean", "one")
	assertLoggedIn("two")
	assert.Check(t, !r.exists("../.codex"), "the login reached the host")

	assertFails(t, r.sandbox("login", "cloud"), 125, "unknown agent", "claude")
	assertFails(t, r.with("DOCKER_SANDBOX_LOGIN=a/b").sandbox("login", "codex"), 1, "DOCKER_SANDBOX_LOGIN")
}

// Claude's own login needs a browser and an account, so the test stores what that would.
func TestClaudeUsesTheLoginVolume(t *testing.T) {
	t.Parallel()
	const token = "sk-ant-oat01-dummy-token"
	r := newRepo(t).withModelKeys()
	r.write("../.claude/settings.json", "{}")
	assertContains(t, r.must("login", "claude", "--", "--help"), "auth login")
	assert.Assert(t, cmp.Equal(strings.Join(r.loginVolumes(), " "), r.loginVolume("claude")))
	r.storeLogin("claude", ".credentials.json", claudeLogin(token, "refresh-0", time.Now().Add(time.Hour)))

	// The key reaches the agent by two ways: from the host, and from the workspace.
	r.configure("env: [ANTHROPIC_API_KEY]")
	r.start("topic")
	m := r.model("topic", shellStep("cat /proc/mounts /proc/self/mountinfo /sandbox/login/.credentials.json"), textStep("Not yet"), completeStep())
	run := r.runAgent("topic", 0, "complete")
	for _, request := range m.requests() {
		assert.Check(t, cmp.Equal(request.Key, token))
	}
	m.assertHas(m.requests()[1], "/sandbox/login", token)
	assert.Check(t, !strings.Contains(m.requests()[1].Body, r.home+"/.claude"), "the host's own folder is mounted")
	assert.Check(t, cmp.Equal(strings.Count(run.View, "claude uses its subscription login"), 1), run.View)
	assertContains(t, run.View, "ANTHROPIC_API_KEY", "DOCKER_SANDBOX_LOGIN")
	assert.Check(t, !strings.Contains(run.View+r.read(run.Log), token), "the token was shown or logged")

	// The notice's way to choose the key.
	m.script(textStep("Paid for"))
	other := r.with("DOCKER_SANDBOX_LOGIN=unused-" + filepath.Base(r.home))
	other.sandbox("claude", "topic", "--", "-p", "Hello").Assert(t, icmd.Expected{Out: "Paid for", Err: "claude uses ANTHROPIC_API_KEY"})
	assert.Equal(t, m.last().Key, modelKey)
}

func TestThreeClaudesRefreshOneLogin(t *testing.T) {
	t.Parallel()
	branches := []string{"one", "two", "three"}
	u, _ := asUnknownUser(newUser(t)) // who, unlike root, cannot write beside the login's folder
	r := u.install().initRepo("app").withModelURLs()
	m := r.modelWithTokenServer("platform.claude.com", branches, step{Text: completeStep().Text, Forever: true})
	expired := time.Now().Add(-time.Hour)
	r.storeLogin("claude", ".credentials.json", claudeLogin("access-0", "refresh-0", expired))

	r.runTogether(branches)
	assert.Check(t, cmp.DeepEqual(m.refreshes(), []string{"refresh-0"}))
	assertContains(t, r.inLogin("claude", "cat .credentials.json"), "refresh-1")
	requests := m.requests()
	assert.Assert(t, cmp.Len(requests, len(branches)))
	for _, request := range requests {
		assert.Check(t, cmp.Equal(request.Key, "access-1"))
	}

	r.must("claude", "one", "--", "auth", "logout")
	assert.Check(t, !strings.Contains(r.inLogin("claude", "cat .credentials.json || true"), "refresh-1"), "the logout left the token")

	r.storeLogin("claude", ".credentials.json", claudeLogin("access-0", "refresh-spent", expired))
	assertContains(t, r.runAgent("two", 1, "failed").Error, "OAuth session expired", "docker sandbox login claude")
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
