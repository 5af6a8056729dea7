package e2e

import (
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/icmd"
)

// In copy mode, nothing but the round's own sync-out can bring the work to the host.
const copyMode = "workspace: {mode: copy}"

func TestRunKeepsWorkHoweverItEnds(t *testing.T) {
	t.Parallel()
	r := newScriptedRepo(t, copyMode)
	for _, ending := range []struct {
		script, flag    string
		code            int
		reason, message string
	}{
		{"echo Out of luck >&2; exit 7", "--iterations=3", 1, "failed", "Out of luck"},
		{"kill -s KILL $$", "--iterations=3", 1, "failed", "137"},
		{"while sleep 0.2; do echo Busy; done", "--timeout=8s", 4, "timeout", "--timeout 8s"},
		{"sleep 600", "--idle-timeout=6s", 4, "idle-timeout", "--idle-timeout 6s"},
	} {
		run := r.runAgent("topic", ending.code, ending.reason, ending.flag, "--prompt",
			"commit '"+ending.flag+ending.script+"'; echo '"+ending.script+"' >draft.txt; "+ending.script)
		assertContains(t, run.View, ending.message)
		assert.Equal(t, r.lastSubject("topic"), ending.flag+ending.script)
		assert.Equal(t, r.worktree("topic").read("draft.txt"), ending.script)
		assert.Check(t, cmp.Len(run.Commits, 1))
		assert.Check(t, cmp.Len(r.agents("topic"), 0))
	}

	silent := r.runAgent("topic", 4, "idle-timeout", "--idle-timeout=6s", "--timeout=60s", "--verify", "sleep 600", "--prompt", "finish")
	assertContains(t, silent.Error, "--verify")

	r.worktree("topic").commit("host.txt", "From the host")
	assertContains(t, r.runAgent("topic", 0, "complete", "--prompt", "cat host.txt; finish").Reply, "From the host")
}

func TestRunIsInterruptedOrKilled(t *testing.T) {
	t.Parallel()
	r := newScriptedRepo(t, copyMode)

	term := r.terminal("run", "topic", "-y", "--prompt", "commit Interrupted; echo Waiting; sleep 600")
	term.expect("Waiting")
	assertFails(t, r.sandbox("run", "topic", "--prompt", "finish"), 1, "another run")
	term.send(ctrlC)
	assert.Equal(t, term.wait(), 130)
	eventually(t, "the work is on the host", func() bool { return r.lastSubject("topic") == "Interrupted" })
	term.expect("Stopped (interrupted)")
	assert.Check(t, cmp.Len(r.agents("topic"), 0))

	killed := r.background("run", "topic", "--prompt", "commit Killed; echo Waiting; sleep 600")
	killed.expect("Waiting")
	assert.NilError(t, syscall.Kill(-killed.cmd.Process.Pid, syscall.SIGKILL))
	eventually(t, "the agent has ended", func() bool { return len(r.agents("topic")) == 0 })
	r.runAgent("topic", 0, "complete", "--prompt", "finish")
	assert.Equal(t, r.lastSubject("topic"), "Killed")
}

func TestRunKeepsKeysOutOfSight(t *testing.T) {
	t.Parallel()
	const token = "dummy-token-named-under-env"
	r := newRepo(t).withModelKeys().with("APP_TOKEN=" + token)
	r.configure("env: [APP_TOKEN]\n")
	r.start("topic")
	m := r.model("topic", shellStep(`echo "$ANTHROPIC_API_KEY $APP_TOKEN"`), step{Stall: true})
	workspace := r.container("topic", "workspace")
	run := r.background("run", "topic", "--prompt", "Show the keys")
	eventually(t, "the agent has printed the keys", func() bool { return len(m.requests()) >= 2 })
	m.assertHas(m.last(), modelKey+" "+token)

	agent := r.agents("topic")[0]
	for _, secret := range []string{modelKey, token} {
		for _, text := range []string{
			r.run("docker", "inspect", "--format", "{{.Path}} {{.Args}} {{.Config.Labels}}", agent, workspace),
			r.run("docker", "top", agent),
			r.run("ps", "-A", "-ww", "-o", "args"),
			r.try("docker", "logs", agent).Combined(),
			r.must("inspect", "topic"),
		} {
			assert.Check(t, !strings.Contains(text, secret), "%s is in %s", secret, text)
		}
	}
	assert.NilError(t, syscall.Kill(-run.cmd.Process.Pid, syscall.SIGTERM))
	run.wait()
	r.write("../secrets", modelKey+"\n"+token+"\n")
	found := r.try("grep", "-rlF", "-D", "skip", "-f", "../secrets", r.dir, stateDir, r.path("../.docker"))
	assert.Equal(t, found.Stdout(), "")
	r.try("grep", "-rqF", "[hidden] [hidden]", ".git/sandbox/logs").Assert(t, icmd.Success)
}

func TestRunHidesASecretOfSeveralLines(t *testing.T) {
	t.Parallel()
	r := newScriptedRepo(t, "env: [KEY]", "hooks: {postCreate: printenv KEY}")
	started := r.with("KEY=Zq1\"Zq2\nZq3\\Zq4\nZq5").start("topic").Stderr()
	assertContains(t, started, "[hidden]")

	// The host no longer has the value, and the workspace does.
	const show = `printenv KEY; node -p 'JSON.stringify(process.env.KEY)' >&2`
	run := r.runAgent("topic", 4, "iterations", "--iterations", "1", "--verify", show+"; false",
		"--prompt", show+`; git commit --allow-empty -qm "Use $KEY"; finish`)
	assertContains(t, run.Reply, "[hidden]")
	assert.Equal(t, run.Commits[0].Subject, "Use [hidden]")
	for _, text := range []string{started, run.View, run.Reply, r.read(run.Log)} {
		assert.Check(t, !strings.Contains(text, "Zq"), text)
	}
}
