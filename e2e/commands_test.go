package e2e

import (
	"net"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/icmd"
)

func TestDescribingASandbox(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.configure("addons: [postgres]\n")
	r.start("described")

	info := r.inspect("described")
	assert.Equal(t, info.Project, "app-sandbox-"+info.ID)
	assert.Equal(t, info.State, "running")
	assert.Equal(t, info.Mode, "mount")
	assert.Equal(t, info.Worktree, r.worktree("described").dir)
	assert.DeepEqual(t, r.list(), []sandboxInfo{info})
	assertContains(t, r.must("ls"), "BRANCH", "described", "running")
	assert.Equal(t, r.must("list", "--format", "{{.Branch}}={{.State}}"), "described=running")

	assert.Assert(t, cmp.Len(info.Ports, 1))
	port := info.Ports[0].Published
	assert.Equal(t, info.Ports[0], portInfo{Service: "postgres", Protocol: "tcp", Target: 5432, Published: port})
	assert.Assert(t, port >= 20000 && port <= 29999, port)
	assert.Equal(t, r.must("port", "described", "postgres", "5432"), loopback(port))
	assert.Equal(t, r.run("docker", "port", r.container("described", "postgres"), "5432"), loopback(port))
	conn, err := net.Dial("tcp", loopback(port))
	assert.NilError(t, err)
	assert.NilError(t, conn.Close())

	logs := r.must("logs", "described", "postgres", "--no-follow", "--tail", "1")
	assert.Assert(t, logs != "" && !strings.Contains(logs, "\n"), logs)

	r.run("docker", "stop", r.container("described", "postgres"))
	assert.Equal(t, r.inspect("described").State, "partial")
	r.start("described")
	assert.Equal(t, r.sql("described", "select 1"), "1")
}

func TestExecPassesStreamsAndOnlyListedVariables(t *testing.T) {
	t.Parallel()
	r := newRepo(t).with("LISTED=from the host", "UNLISTED=secret")
	r.configure("env: [LISTED, FIXED=1]\n")
	r.start("topic")

	assert.Equal(t, r.sh("topic", `echo "$LISTED,$FIXED,$UNLISTED,$ENVIRON_NAME"`), "from the host,1,,sandbox")

	cmd := r.command(dockerSandbox("exec", "topic", "--", "sh", "-c", "cat; echo problem >&2; exit 42")...)
	result := icmd.RunCmd(cmd, icmd.WithStdin(strings.NewReader("piped\r\n\x00")))
	assert.Equal(t, result.ExitCode, 42)
	assert.Equal(t, result.Stdout(), "piped\r\n\x00")
	assert.Equal(t, result.Stderr(), "problem\n")
}

func TestDefinitionComesFromTheMainCheckout(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.git("switch", "--create", "topic")
	r.configure("env: [FROM=branch]\n")
	r.git("switch", "main")
	r.configure("env: [FROM=main]\n")

	r.start("topic")
	assert.Equal(t, r.sh("topic", `echo "$FROM"`), "main")
}

func TestConfigCreatesNothing(t *testing.T) {
	t.Parallel()
	r := newClojureRepo(t)

	assertContains(t, r.must("config", "topic"), "workspace:", "repl:", "postgres:", "localstack:", ".worktrees/topic")
	assert.Equal(t, r.tip("topic"), "")
	r.assertNoSandbox()
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.git("branch", "unstarted")
	r.start("topic")
	complete := func(args ...string) string {
		return r.run(append([]string{"docker", "__complete", "sandbox"}, args...)...)
	}

	assertContains(t, complete("start", ""), "topic", "unstarted")
	assertContains(t, complete("logs", "topic", ""), "workspace")
	sandboxes := complete("stop", "")
	assert.Assert(t, strings.Contains(sandboxes, "topic") && !strings.Contains(sandboxes, "unstarted"), sandboxes)
}
