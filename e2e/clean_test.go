package e2e

import (
	"regexp"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/icmd"
)

// assertRemoved checks that the engine has nothing of a project.
func (u user) assertRemoved(project string) {
	u.t.Helper()
	for _, kind := range []string{"container", "volume", "network"} {
		assert.Check(u.t, cmp.Len(u.resources(kind, project), 0), "a %s was left behind", kind)
	}
}

func TestNoCommitSlipsInBetweenTheSaveAndTheRemoval(t *testing.T) {
	t.Parallel()
	for mode, command := range map[string][]string{"mount": {"clean", "topic"}, "copy": {"compose", "topic", "--", "down", "--volumes"}} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t)
			r.start("topic", "--mode", mode)
			writer := r.background("exec", "topic", "--", "sh", "-c",
				`while :; do git commit -q --allow-empty -m More && echo "made $(git rev-parse HEAD)"; sleep 0.1; done`)
			writer.expect("made ")
			r.must(command...)
			writer.wait()
			made := regexp.MustCompile(`made ([0-9a-f]{40})`).FindAllStringSubmatch(writer.all.String(), -1)
			last := made[len(made)-1][1]
			assert.Assert(t, r.git("for-each-ref", "--contains", last, "refs/heads", "refs/sandbox/*/saved/*") != "", "%s is on no ref", last)
		})
	}
}

func TestStopAndCleanLoseNoWork(t *testing.T) {
	t.Parallel()
	u, _ := asUnknownUser(newUser(t))
	r := u.install().initRepo("app")
	r.commit(".gitignore", "build/")
	r.start("topic")
	project := r.inspect("topic").Project
	// Plain docker, so that no sync follows.
	inWorkspace := func(script string) string {
		return r.run("docker", "exec", project+"-workspace-1", "sh", "-ec", script)
	}

	inWorkspace("echo work >work.txt")
	assertFails(t, r.sandbox("clean", "topic", "--worktree"), 1, "work.txt", "--force")
	assert.Equal(t, inWorkspace("cat work.txt"), "work", "a refusal changes nothing")

	commit := inWorkspace(`git add work.txt; git commit -qm Unsynced; git rev-parse HEAD
		git worktree add -q -b side /tmp/side; echo edited >/tmp/side/README.md`)
	ref := printedRef.FindString(r.sandbox("stop", "topic").Assert(t, icmd.Success).Stderr())
	assert.Equal(t, r.tip("topic"), commit)
	assert.Equal(t, r.git("show", ref+":README.md"), "edited", "that worktree went with the container")

	r.run("docker", "run", "--rm", "--network", "none", "--volume", r.worktree("topic").dir+":/code", nodeImage(),
		"sh", "-ec", "mkdir -p /code/build/of-root; touch /code/build/of-root/file; chmod 700 /code/build/of-root")
	r.git("merge", "topic")
	r.must("clean", "topic", "--worktree")
	r.assertRemoved(project)
	assert.Assert(t, !r.exists(".worktrees/topic"))
	assert.Equal(t, r.tip("topic"), "")
}
