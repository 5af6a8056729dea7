package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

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
	r := newRepo(t).withModelURLs()
	r.write("../.claude/settings.json", "{}")
	assertContains(t, r.must("login", "claude", "--", "--help"), "auth login")
	volumes := r.loginVolumes()
	assert.Assert(t, cmp.Len(volumes, 1))
	r.run("docker", "run", "--rm", "--network", "none", "--user", fmt.Sprint(os.Getuid()), "--volume", volumes[0]+":/login", nodeImage(),
		"sh", "-c", `echo "$0" >/login/.credentials.json`,
		`{"claudeAiOauth": {"accessToken": "`+token+`", "expiresAt": 4102444800000, "scopes": ["user:inference"], "subscriptionType": "max"}}`)

	r.start("topic")
	m := r.model("topic", shellStep("cat /proc/mounts /proc/self/mountinfo"), completeStep())
	r.runAgent("topic", 0, "complete")
	assert.Equal(t, m.last().Key, token)
	m.assertHas(m.last(), "/sandbox/login")
	assert.Check(t, !strings.Contains(m.last().Body, r.home+"/.claude"), "the host's own folder is mounted")
}
