package e2e

import (
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

// In copy mode, nothing but the round's own sync-out can bring the work to the host.
const copyMode = "workspace: {mode: copy}"

// The agent runs the first line of its prompt, so one sandbox serves every case. The rest of the prompt is in $prompt.
func TestRun(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.agentScript(`read -r script; prompt=$(cat); eval "$script"`, copyMode, "env: [KEY]", "hooks: {postCreate: printenv KEY}")
	started := r.with("KEY=Zq1\"Zq2\nZq3\\Zq4\nZq5").start("topic").Stderr()
	assertContains(t, started, "[hidden]")
	assert.Check(t, !strings.Contains(started, "Zq"), started)

	t.Run("completes", func(t *testing.T) { testRunCompletes(t, r.during(t)) })
	t.Run("takes large input and output", func(t *testing.T) { testRunTakesLargeInputAndOutput(t, r.during(t)) })
	t.Run("hides a secret", func(t *testing.T) { testRunHidesASecretOfSeveralLines(t, r.during(t)) })
	t.Run("is stopped", func(t *testing.T) { testRunKeepsWorkHoweverItEnds(t, r.during(t)) })
	t.Run("is interrupted or killed", func(t *testing.T) { testRunIsInterruptedOrKilled(t, r.during(t)) })
	assert.Equal(t, r.inspect("topic").State, "running")
}

// The agent leaves a process behind, which must not hold the run up.
func testRunCompletes(t *testing.T, r user) {
	r.worktree("topic").commit("host.txt", "From the host")
	summary := r.must("run", "topic", "--timeout", "3m", "--verify", "test -f work.txt",
		"--prompt", `sleep 600 & commit "Seen: $(cat host.txt)"; echo "Done: $(finish)"`)
	assertContains(t, summary, "Completed after 1 round, with 1 commit on topic", "Seen: From the host", "Log:")
	assert.Check(t, cmp.Len(r.agents("topic"), 0))
}

func testRunTakesLargeInputAndOutput(t *testing.T, r user) {
	const script = `head -c 10000000 /dev/zero | tr '\0' x; echo; echo "$prompt" | grep -c "^it's \$(text)"; finish`
	r.write("../prompt.md", script+"\n"+strings.Repeat("it's $(text) é\n", 1<<16))
	run := r.runAgent("topic", 0, "complete", "--prompt-file", "../prompt.md")
	assert.Check(t, strings.Contains(run.Reply, "\n65536\n"), "the agent did not get the whole prompt")
	assert.Check(t, strings.Count(r.read(run.Log), "x") >= 10_000_000, "the log lacks the long line")
	assert.Check(t, len(run.View) < 10_000, "the view has %d bytes", len(run.View))
}

// The host no longer has the value, and the workspace does.
func testRunHidesASecretOfSeveralLines(t *testing.T, r user) {
	const show = `printenv KEY; node -p 'JSON.stringify(process.env.KEY)' >&2`
	run := r.runAgent("topic", 4, "iterations", "--iterations", "1", "--verify", show+"; false",
		"--prompt", show+`; git commit --allow-empty -qm "Use $KEY"; finish`)
	assertContains(t, run.Reply, "[hidden]")
	assert.Equal(t, run.Commits[0].Subject, "Use [hidden]")
	for _, text := range []string{run.View, run.Reply, r.read(run.Log)} {
		assert.Check(t, !strings.Contains(text, "Zq"), text)
	}
}

func testRunKeepsWorkHoweverItEnds(t *testing.T, r user) {
	for _, ending := range []struct {
		script, flag    string
		code            int
		reason, message string
	}{
		{"kill -s KILL $$", "--iterations=3", 1, "failed", "137"},
		{"while sleep 0.2; do echo Busy; done", "--timeout=8s", 4, "timeout", "--timeout 8s"},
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
}

func testRunIsInterruptedOrKilled(t *testing.T, r user) {
	term := r.terminal("run", "topic", "--prompt", "commit Interrupted; echo Waiting; sleep 600")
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
