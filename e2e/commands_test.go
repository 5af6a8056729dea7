package e2e

import (
	"net"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/icmd"
)

func TestCommandsFromStartToClean(t *testing.T) {
	t.Parallel()
	r := newRepo(t).with("LISTED=from the host", "UNLISTED=secret")
	r.git("switch", "--create", "described")
	r.configure("env: [FIXED=from the branch]\n")
	r.git("switch", "main")
	r.configure("addons: [postgres]\nenv: [LISTED, FIXED=from main]\n")
	r.start("described")
	info := r.inspect("described")

	r.assertDescribed(info)
	r.assertExecPassesStreamsAndOnlyListedVariables(info)
	r.assertLogsEndAndTheSandboxStays(info)

	r.run("docker", "stop", info.Project+"-postgres-1")
	assert.Equal(t, r.inspect("described").State, "partial")
	r.start("described")
	r.sql("described", "create table notes ()")
	r.sh("described", `echo kept >"$HOME/file"; echo draft >draft.txt`)

	r.must("stop", "described")
	assert.Equal(t, r.inspect("described").State, "stopped")
	assert.Assert(t, cmp.Len(r.resources("container", info.Project), 0))
	assert.Assert(t, cmp.Len(r.resources("network", info.Project), 0))
	assertFails(t, r.sandbox("exec", "described", "--", "true"), 1, "docker sandbox start -d described")

	foreground := r.terminal("start", "described")
	foreground.expect(postgresReady)
	assert.Equal(t, r.sql("described", "select count(*) from pg_stat_user_tables"), "1")
	assert.Equal(t, r.sh("described", `cat "$HOME/file"`), "kept")
	foreground.send(ctrlC)
	assert.Equal(t, foreground.wait(), 130)
	assert.Equal(t, foreground.modes(), foreground.initialModes)
	assert.Assert(t, cmp.Len(r.resources("container", info.Project), 0))

	assertFails(t, r.sandbox("clean", "absent", "described"), 1, `"absent" has no sandbox`)
	r.assertRemoved(info.Project)
	assert.Equal(t, r.worktree("described").read("draft.txt"), "draft")
}

func (u user) assertDescribed(info sandboxInfo) {
	t := u.t
	assert.Equal(t, info.Project, "app-sandbox-"+info.ID)
	assert.Equal(t, info.State, "running")
	assert.Equal(t, info.Mode, "mount")
	assert.Equal(t, info.Worktree, u.worktree(info.Branch).dir)
	assert.DeepEqual(t, u.list(), []sandboxInfo{info})
	assertContains(t, u.must("ls"), "BRANCH", info.Branch, "running")
	assert.Equal(t, u.must("list", "--format", "{{.Branch}}={{.State}}"), info.Branch+"=running")
	assertContains(t, u.run("docker", "__complete", "sandbox", "logs", info.Branch, ""), "workspace", "postgres")

	assert.Assert(t, cmp.Len(info.Ports, 1))
	port := info.Ports[0].Published
	assert.Equal(t, info.Ports[0], portInfo{Service: "postgres", Protocol: "tcp", Target: 5432, Published: port})
	assert.Assert(t, port >= 20000 && port <= 29999, port)
	assert.Equal(t, u.must("port", info.Branch, "postgres", "5432"), loopback(port))
	assert.Equal(t, u.run("docker", "port", info.Project+"-postgres-1", "5432"), loopback(port))
	conn, err := net.Dial("tcp", loopback(port))
	assert.NilError(t, err)
	assert.NilError(t, conn.Close())
}

func (u user) assertExecPassesStreamsAndOnlyListedVariables(info sandboxInfo) {
	const script = `echo "$LISTED,$FIXED,$UNLISTED,$ENVIRON_NAME"; cat; echo problem >&2; exit 42`
	cmd := u.command(dockerSandbox("exec", info.Branch, "--", "sh", "-c", script)...)
	result := icmd.RunCmd(cmd, icmd.WithStdin(strings.NewReader("piped\r\n\x00")))
	assert.Equal(u.t, result.ExitCode, 42)
	assert.Equal(u.t, result.Stdout(), "from the host,from main,,sandbox\npiped\r\n\x00")
	assert.Equal(u.t, result.Stderr(), "problem\n")
}

const postgresReady = "ready to accept connections"

func (u user) assertLogsEndAndTheSandboxStays(info sandboxInfo) {
	last := u.must("logs", info.Branch, "postgres", "--no-follow", "--tail", "1")
	assert.Assert(u.t, last != "" && !strings.Contains(last, "\n"), last)

	term := u.terminal("logs", info.Branch)
	term.expect(postgresReady)
	u.sql(info.Branch, "do $$ begin raise log 'a later line'; end $$")
	term.expect("a later line")
	term.send(ctrlC)
	assert.Equal(u.t, term.wait(), 130)
	assert.Equal(u.t, u.inspect(info.Branch).State, "running")
}

func TestRefusalsHaveTheirExitCodes(t *testing.T) {
	t.Parallel()
	u := newUser(t).install()
	assertFails(t, u.sandbox("start", "topic", "--wrong"), 125, "--wrong")
	assertFails(t, u.sandbox("starx"), 125, "starx")

	refused := u.sandbox("start", "topic", "-d", "-y")
	assertFails(t, refused, 1, "git repository")
	assert.Check(t, refused.Stdout() == "" && strings.Count(refused.Stderr(), "\n") <= 2, refused)
}
