package e2e

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/icmd"
)

func TestADeclinedPromptLeavesNothing(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	for keys, code := range map[string]int{"n\n": 1, ctrlD: 1, ctrlC: 130} {
		term := r.terminal("start", "topic", "-d")
		term.expect(`Create branch "topic" from main? [Y/n]`)
		term.send(keys)
		assert.Equal(t, term.wait(), code, "after %q", keys)
	}
	piped := icmd.RunCmd(r.command(dockerSandbox("start", "topic", "-d")...), icmd.WithStdin(strings.NewReader("y\n")))
	assertFails(t, piped, 1, "-y")

	assert.Equal(t, r.tip("topic"), "")
	r.assertNoSandbox()
}

// The branch's name is one that no engine would take as it is, and git speaks German.
func TestPromptToChooseASide(t *testing.T) {
	t.Parallel()
	branch := "pr/Größe+1.2/" + strings.Repeat("x", 186) + "-"
	r := newRepo(t).with("LANGUAGE=de")
	remote := r.addRemote("origin").pushBranch(branch, "Theirs")
	local := r.createBranch(branch, "Mine")
	assertFails(t, r.sandbox("start", branch, "-d", "-y"), 1, "--use")

	term := r.terminal("start", branch, "-d")
	assertContains(t, term.expect("Choice:"),
		"diverged", local[:7], "Mine", remote[:7], "Theirs", "Ada Tester", "ago", "1) Local", "2) Remote", "3) Cancel")
	term.send("2\n")
	assert.Equal(t, term.wait(), 0)
	term.expect("refs/sandbox/")
	assert.Assert(t, r.saved(local))
	assert.Equal(t, r.sh(branch, `git rev-parse HEAD; git branch --show-current; echo "$FEATURE_NAME"`), remote+"\n"+branch+"\n"+branch)
}
