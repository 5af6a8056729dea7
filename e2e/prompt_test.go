package e2e

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/icmd"
)

func TestPromptToCreateABranch(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	const question = `Create branch "topic" from main? [Y/n]`

	for keys, code := range map[string]int{"n\n": 1, ctrlD: 1, ctrlC: 130} {
		term := r.terminal("start", "topic", "-d")
		term.expect(question)
		term.send(keys)
		assert.Equal(t, term.wait(), code, "after %q", keys)
		assert.Equal(t, r.tip("topic"), "")
		r.assertNoSandbox()
	}

	term := r.terminal("start", "topic", "-d")
	term.expect(question)
	term.send("\n")
	assert.Equal(t, term.wait(), 0)
	assert.Equal(t, r.tip("topic"), r.tip("main"))
	assert.Equal(t, r.inspect("topic").State, "running")
}

func TestPromptToUseABranch(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.addRemote("origin")

	for branch, commit := range map[string]string{
		"local-only": r.createBranch("local-only", "Work on local-only"),
		"same":       r.pushBranch("same", "Work on same"),
	} {
		term := r.terminal("start", branch, "-d")
		assertContains(t, term.expect("Use this branch? [Y/n]"), commit[:7], "Work on "+branch, "Ada Tester", "ago")
		term.send("y\n")
		assert.Equal(t, term.wait(), 0)
		assert.Equal(t, r.sh(branch, "git rev-parse HEAD"), commit)
	}
}

func TestPromptToTrackARemoteBranch(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	commit := r.addRemote("origin").pushBranch("topic", "Pushed by a colleague")
	const question = `Create local branch "topic" tracking origin/topic? [Y/n]`

	term := r.terminal("start", "topic", "-d")
	assertContains(t, term.expect(question), commit[:7], "Pushed by a colleague")
	term.send("n\n")
	assert.Equal(t, term.wait(), 1)
	assert.Equal(t, r.tip("topic"), "")
	r.assertNoSandbox()

	term = r.terminal("start", "topic", "-d")
	term.expect(question)
	term.send("\n")
	assert.Equal(t, term.wait(), 0)
	assert.Equal(t, r.tip("topic"), commit)
	assert.Equal(t, r.git("rev-parse", "--abbrev-ref", "topic@{upstream}"), "origin/topic")
}

// newDivergedRepo has a branch "topic" with a different commit on each side.
func newDivergedRepo(t *testing.T) (r user, local, remote string) {
	t.Helper()
	r = newRepo(t)
	remote = r.addRemote("origin").pushBranch("topic", "Theirs")
	return r, r.createBranch("topic", "Mine"), remote
}

func TestPromptToChooseASide(t *testing.T) {
	t.Parallel()
	for side, keys := range map[string]string{"local": "1\n", "remote": "2\n", "cancel": "3\n"} {
		t.Run(side, func(t *testing.T) {
			t.Parallel()
			r, local, remote := newDivergedRepo(t)

			term := r.terminal("start", "topic", "-d")
			assertContains(t, term.expect("Choice:"),
				"diverged", local[:7], "Mine", remote[:7], "Theirs", "1) Local", "2) Remote", "3) Cancel")
			term.send(keys)

			switch code := term.wait(); side {
			case "local":
				assert.Equal(t, code, 0)
				assert.Equal(t, r.sh("topic", "git rev-parse HEAD"), local)
			case "remote":
				assert.Equal(t, code, 0)
				assert.Equal(t, r.sh("topic", "git rev-parse HEAD"), remote)
				term.expect("refs/sandbox/")
				assert.Assert(t, r.saved(local))
			case "cancel":
				assert.Equal(t, code, 1)
				assert.Equal(t, r.tip("topic"), local)
				r.assertNoSandbox()
			}
		})
	}
}

func TestWithoutATerminalAnswersAreFlags(t *testing.T) {
	t.Parallel()
	r, local, remote := newDivergedRepo(t)

	piped := icmd.RunCmd(r.command(dockerSandbox("start", "new", "-d")...), icmd.WithStdin(strings.NewReader("y\n")))
	assertFails(t, piped, 1, "-y")
	assertFails(t, r.sandbox("start", "topic", "-d"), 1, "--use")
	assertFails(t, r.sandbox("start", "topic", "-d", "-y"), 1, "--use")
	r.assertNoSandbox()

	r.must("start", "topic", "-d", "--use", "remote")
	assert.Equal(t, r.tip("topic"), remote)
	assert.Assert(t, r.saved(local))
}
