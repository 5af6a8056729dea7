package e2e

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

// Claude's own login needs a browser and an account, so the test stores what that would.
func TestClaudesShareOneLoginAndNothingElse(t *testing.T) {
	t.Parallel()
	u, uid := asUnknownUser(newUser(t)) // who, unlike root, cannot write beside the login's folder
	r := u.install().initRepo("app").withModelKeys()
	r.write("../.claude/settings.json", "{}")
	assertContains(t, r.must("login", "claude", "--", "--help"), "auth login")
	assert.Assert(t, cmp.Equal(strings.Join(r.loginVolumes(), " "), r.loginVolume("claude")))
	m := r.refreshClaudesTogether("one", "two", "three")

	m.script(shellStep("cat /proc/mounts /proc/self/mountinfo /sandbox/login/.credentials.json"), commitStep("Add the work"), completeStep())
	run := r.runAgent("one", 0, "complete", "--prompt", "Quince")
	last := m.last()
	assert.Check(t, cmp.Equal(last.Key, "access-1"))
	m.assertHas(last, "/sandbox/login", "refresh-1")
	assert.Check(t, !strings.Contains(last.Body, r.home+"/.claude"), "the host's own folder is mounted")
	assertContains(t, run.View, "claude uses its subscription login", "ANTHROPIC_API_KEY", "DOCKER_SANDBOX_LOGIN")
	for _, token := range []string{"access-1", "refresh-1"} {
		assert.Check(t, !strings.Contains(run.View+r.read(run.Log), token), "%s was shown or logged", token)
	}
	assert.Equal(t, r.lastSubject("one"), "Add the work")
	assert.Equal(t, r.run("find", ".", "!", "-user", strconv.Itoa(uid)), "")

	m.script(textStep("Resumed"))
	assert.Equal(t, r.must("claude", "two", "--", "--continue", "-p", "Go on"), "Resumed")
	assert.Check(t, !strings.Contains(m.last().Body, "Quince"), "another branch's history was resumed")

	r.must("claude", "one", "--", "auth", "logout")
	assert.Check(t, !strings.Contains(r.inLogin("claude", "cat .credentials.json || true"), "refresh-1"), "the logout left the token")
}

// refreshClaudesTogether starts a Claude on each branch with one expired login, and checks that only one renews it.
func (u user) refreshClaudesTogether(branches ...string) model {
	u.t.Helper()
	m := u.modelWithTokenServer("platform.claude.com", branches, slices.Repeat([]step{completeStep()}, len(branches))...)
	u.storeLogin("claude", ".credentials.json", expiredClaudeLogin("refresh-0"))

	u.runTogether(branches)
	assert.Check(u.t, cmp.DeepEqual(m.refreshes(), []string{"refresh-0"}))
	assertContains(u.t, u.inLogin("claude", "cat .credentials.json"), "refresh-1")
	requests := m.requests()
	assert.Assert(u.t, cmp.Len(requests, len(branches)))
	for _, request := range requests {
		assert.Check(u.t, cmp.Equal(request.Key, "access-1"))
	}
	return m
}
