package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/icmd"
)

// sandboxInfo is what `list` and `inspect` promise to scripts.
type sandboxInfo struct {
	ID, Branch, Project, State, Mode, Worktree, Problem string
	Agent, AgentState, LastMessage, PullRequest         string
	Cost                                                float64
	NREPLPort                                           int
	Ports                                               []portInfo
}

type portInfo struct {
	Service, Protocol string
	Target, Published int
}

// sandbox runs a `docker sandbox` command that may fail.
func (u user) sandbox(args ...string) *icmd.Result {
	return u.try(dockerSandbox(args...)...)
}

// must runs a `docker sandbox` command that must succeed, and returns its trimmed output.
func (u user) must(args ...string) string {
	u.t.Helper()
	return u.run(dockerSandbox(args...)...)
}

func dockerSandbox(args ...string) []string {
	return append([]string{"docker", "sandbox"}, args...)
}

// start starts a sandbox in the background, taking the default answers.
func (u user) start(branch string, flags ...string) *icmd.Result {
	u.t.Helper()
	return u.sandbox(slices.Concat([]string{"start", branch, "-d", "-y"}, flags)...).Assert(u.t, icmd.Success)
}

// sh runs a script in a sandbox's workspace.
func (u user) sh(branch, script string) string {
	u.t.Helper()
	return u.must("exec", branch, "--", "sh", "-ec", script)
}

// sql runs a statement in a sandbox's postgres.
func (u user) sql(branch, statement string) string {
	u.t.Helper()
	return u.must("exec", branch, "--service", "postgres", "--", "psql", "-qAtc", statement)
}

func (u user) inspect(branch string) sandboxInfo {
	u.t.Helper()
	return decode[sandboxInfo](u.t, u.must("inspect", branch))
}

func (u user) list() []sandboxInfo {
	u.t.Helper()
	var sandboxes []sandboxInfo
	for line := range strings.Lines(u.must("list", "--format", "json")) {
		sandboxes = append(sandboxes, decode[sandboxInfo](u.t, line))
	}
	return sandboxes
}

// resources asks the engine for a project's "container", "volume" or "network" ids.
func (u user) resources(kind, project string) []string {
	u.t.Helper()
	args := []string{"docker", kind, "ls", "--quiet", "--filter", "label=com.docker.compose.project=" + project}
	if kind == "container" {
		args = append(args, "--all")
	}
	return strings.Fields(u.run(args...))
}

// container returns the id of a service's running container.
func (u user) container(branch, service string) string {
	u.t.Helper()
	id := u.run("docker", "ps", "--quiet",
		"--filter", "label=com.docker.compose.project="+u.inspect(branch).Project,
		"--filter", "label=com.docker.compose.service="+service)
	assert.Assert(u.t, id != "", "%s is not running", service)
	return id
}

func decode[T any](t testing.TB, text string) T {
	t.Helper()
	var value T
	assert.NilError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}

// assertFails checks a command's exit code, and that its message has each of the words.
func assertFails(t testing.TB, result *icmd.Result, code int, words ...string) {
	t.Helper()
	result.Assert(t, icmd.Expected{ExitCode: code})
	assertContains(t, result.Stderr(), words...)
}

func assertContains(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		assert.Check(t, cmp.Contains(text, word))
	}
}
