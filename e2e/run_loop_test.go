package e2e

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

// newScriptedRepo has an agent that runs the first line of its prompt, so that one
// sandbox serves many cases. The rest of the prompt is in $prompt.
func newScriptedRepo(t *testing.T, more ...string) user {
	t.Helper()
	r := newRepo(t)
	r.agentScript(`read -r script; prompt=$(cat); eval "$script"`, more...)
	return r
}

func TestRunLooksForTheSignal(t *testing.T) {
	t.Parallel()
	r := newScriptedRepo(t)

	run := r.runAgent("topic", 4, "iterations", "--iterations", "2", "--prompt",
		`commit Again; echo "$prompt"; finish >&2; echo "I will say $(finish) later."`)
	assert.Equal(t, run.Rounds, 2)
	assert.Check(t, cmp.Len(run.Commits, 2))
	assertContains(t, run.View, "--iterations 2")

	run = r.runAgent("topic", 4, "no-change", "--prompt", "echo Thinking")
	assert.Equal(t, run.Rounds, 2)
	assertContains(t, run.View, "Thinking", "no change")

	r.runAgent("topic", 0, "complete", "--prompt", `finish; echo Goodbye`)
	summary := r.must("run", "topic", "--prompt", `commit "Last touch"; echo "Done: $(finish)"`)
	assertContains(t, summary, "Completed after 1 round, with 1 commit on topic", "Last touch", "Log:")
	assert.Equal(t, r.inspect("topic").State, "running")
}

func TestRunWithItsOwnSignal(t *testing.T) {
	t.Parallel()
	r := newScriptedRepo(t, "  signal: SHIP IT")
	run := r.runAgent("topic", 0, "complete", "--prompt",
		`commit Step; case $prompt in *"round 2 "*"SHIP IT"*"Your surroundings"*) echo SHIP IT ;; *) finish ;; esac`)
	assert.Equal(t, run.Rounds, 2)
}

func TestRunVerifies(t *testing.T) {
	t.Parallel()
	r := newScriptedRepo(t)
	run := r.runAgent("topic", 0, "complete", "--verify", `test -f work.txt || { echo "$((6 * 7)) failures"; exit 1; }`,
		"--prompt", `case $prompt in *"42 failures"*) commit Mended ;; esac; finish`)
	assert.Equal(t, run.Rounds, 2)
	assertContains(t, run.View, "42 failures")
	assert.Equal(t, r.lastSubject("topic"), "Mended")

	r.runAgent("topic", 4, "iterations", "--iterations", "1", "--verify", "false", "--prompt", "finish")
}

func TestRunTakesLargeInputAndOutput(t *testing.T) {
	t.Parallel()
	r := newScriptedRepo(t)
	r.write("../prompt.md", `echo "$prompt" | grep -c "^it's \$(text)"; finish`+"\n"+strings.Repeat("it's $(text) é\n", 1<<16))
	run := r.runAgent("topic", 0, "complete", "--prompt-file", "../prompt.md")
	assertContains(t, run.Reply, "65536")

	run = r.runAgent("topic", 0, "complete", "--prompt", `head -c 10000000 /dev/zero | tr '\0' x; echo; finish`)
	assert.Check(t, strings.Count(r.read(run.Log), "x") >= 10_000_000, "the log lacks the long line")
	assert.Check(t, len(run.View) < 10_000, "the view has %d bytes", len(run.View))

	r.runAgent("topic", 0, "complete", "--timeout", "1m", "--prompt", `sleep 600 & finish`)
	assert.Check(t, cmp.Len(r.agents("topic"), 0))
}

func TestRunRefusesBadInput(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.write("../large.md", strings.Repeat("x", 4<<20+1))
	assertFails(t, r.sandbox("run", "topic"), 1, "--prompt", "no remote")
	assertFails(t, r.sandbox("run"), 125, "name a branch")
	assertFails(t, r.sandbox("run", "topic", "--prompt", "x", "--iterations", "0"), 125, "--iterations")
	assertFails(t, r.sandbox("run", "topic", "--prompt", "x", "--agent", "cloud"), 125, "claude")
	assertFails(t, r.sandbox("run", "topic", "--prompt", " "), 1, "empty")
	assertFails(t, r.sandbox("run", "topic", "--prompt-file", "missing.md"), 1, "missing.md")
	assertFails(t, r.sandbox("run", "topic", "--prompt-file", "../large.md"), 1, "4 MB")
	r.assertNoSandbox()
}

func TestRunRepeatsAFailedHook(t *testing.T) {
	t.Parallel()
	r := newScriptedRepo(t, `hooks: {postSyncIn: 'test -f ~/tried || { touch ~/tried; echo "error $((6 * 7))"; exit 1; }; touch ~/ready'}`)
	assertFails(t, r.sandbox("run", "topic", "-y", "--prompt", "finish"), 1, "postSyncIn", "error 42")
	r.runAgent("topic", 0, "complete", "--prompt", "test -f ~/ready; finish")
}
