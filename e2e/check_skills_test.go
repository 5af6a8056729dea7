package e2e

import (
	"os"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/icmd"
)

const commitSkillRun = `scripts/sandbox/run.sh git:commit "/canon:git-commit"`

func (u user) executable(name, script string) {
	u.t.Helper()
	u.write(name, "#!/bin/sh\n"+script+"\n")
	u.run("chmod", "+x", u.path(name))
}

// newSkillsRepo returns a user on a branch of a repository whose scripts log to ~/calls,
// and whose clipboard is ~/clipboard.
func newSkillsRepo(t *testing.T) user {
	t.Helper()
	u := newRepo(t)
	u.executable("../bin/wl-copy", `cat >"$HOME/clipboard"`)
	u.executable("scripts/manage-sandbox.sh", `echo "manage $CANON_NON_INTERACTIVE $*" >>"$HOME/calls"`)
	u.executable("scripts/sandbox/run.sh", `echo "run $*" >>"$HOME/calls"; echo Provisioning; cat "$HOME/envelope"`)
	u.write("scripts/sandbox/git/commit.sh", "")
	u.write("scripts/sandbox/git/split.sh", "select_or_route_scenario small large\n")
	u.write("../envelope", `{"verdict": {"state": "pass", "asserted": 3, "failed": 0, "unchecked": 1}}`)
	u.git("add", "--all")
	u.configure("check: {layout: skills, prefix: canon}\n")
	u.git("switch", "--create", "feature")
	return u.with("PATH=" + u.path("../bin") + ":" + os.Getenv("PATH"))
}

func TestCheckSkillsAsksFirst(t *testing.T) {
	t.Parallel()
	u := newSkillsRepo(t)
	u.write("claude/skills/git-commit/SKILL.md", "")
	u.write("claude/skills/git-split/SKILL.md", "")

	assertContains(t, u.must("check", "--no-run"), "STALE  git-commit", "Interactive re-test (copied to clipboard):")
	assert.Equal(t, u.read("../clipboard"), "cd "+u.path(".sandbox")+" && claude --plugin-dir "+u.path("claude")+" --model sonnet")
	assertFails(t, u.sandbox("check"), 1, commitSkillRun, "--run-scripts")
	reply := func(keys string) *terminal {
		term := u.terminal("check")
		assertContains(t, term.expect("Run it?"), "outside any sandbox", commitSkillRun)
		term.send(keys)
		return term
	}
	assert.Assert(t, reply("\n").wait() != 0)
	assert.Assert(t, !u.exists("../calls"), "a script ran without consent")

	term := reply("y\n")
	term.expect("Verification: pass  git:commit  →  3 asserted, 0 failed, 1 unchecked")
	assert.Equal(t, term.wait(), 0)
	assert.Equal(t, u.read("../calls"), "run git:commit /canon:git-commit", "neither the queue nor a second provisioning may run")
}

func TestCheckSkillsPrePushHook(t *testing.T) {
	t.Parallel()
	u := newSkillsRepo(t)
	hook, err := os.ReadFile("../examples/check/pre-push.sh")
	assert.NilError(t, err)
	u.executable(".git/hooks/pre-push", string(hook))
	u.addRemote("origin")

	u.commit("claude/skills/git-commit/SKILL.md", "Change the skill")
	u.try("git", "push", "origin", "feature").Assert(t, icmd.Expected{ExitCode: 1, Err: `failed on "stale"`})
	u.commit("scripts/sandbox/git/commit.sh", "Change its scenario")
	u.git("push", "origin", "feature")
	u.commit("src/cli.ts", "Change the source")
	u.try("git", "push", "origin", "HEAD").Assert(t, icmd.Expected{ExitCode: 1, Err: `failed on "unmapped"`})
	assert.Assert(t, !u.exists("../calls"))
}
