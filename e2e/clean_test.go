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

func TestStopKeepsDataAndCleanRemovesIt(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.configure("addons: [postgres]\n")
	r.start("data")
	project := r.inspect("data").Project
	r.sql("data", "create table notes ()")
	r.sh("data", `echo kept >"$HOME/file"; echo draft >draft.txt`)

	r.must("stop", "data")
	assert.Equal(t, r.inspect("data").State, "stopped")
	assert.Assert(t, cmp.Len(r.resources("container", project), 0))
	assert.Assert(t, cmp.Len(r.resources("network", project), 0))
	r.start("data")
	assert.Equal(t, r.sql("data", "select count(*) from pg_stat_user_tables"), "1")
	assert.Equal(t, r.sh("data", `cat "$HOME/file"`), "kept")

	r.must("clean", "data")
	r.assertRemoved(project)
	assert.Equal(t, r.worktree("data").read("draft.txt"), "draft")
	r.start("data")
	assert.Equal(t, r.sql("data", "select count(*) from pg_stat_user_tables"), "0")
}

func TestCleanWorktreeRefusesToDestroyWork(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"unpushed commit": "echo work >work.txt; git add .; git commit -m Work",
		"untracked file":  "echo work >work.txt",
		"edited file":     "echo work >README.md",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t)
			r.start("topic")
			project := r.inspect("topic").Project
			r.sh("topic", script)

			assertFails(t, r.sandbox("clean", "topic", "--worktree"), 1, "--force")
			assert.Equal(t, r.sh("topic", "grep -rhx work ."), "work", "a refusal changes nothing")

			r.must("clean", "topic", "--worktree", "--force")
			r.assertRemoved(project)
			assert.Assert(t, !r.exists(".worktrees/topic"))
			assert.Equal(t, r.tip("topic"), "")
		})
	}
}

func TestCleanWorktreeWhenTheWorkIsElsewhere(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.addRemote("origin")
	for _, branch := range []string{"pushed", "squashed"} {
		r.start(branch)
		r.sh(branch, `for n in 1 2; do echo $n >"$FEATURE_NAME$n"; git add .; git commit -m "Part $n"; done`)
	}
	r.git("push", "origin", "pushed")
	r.commit("before.txt", "Before the merge")
	r.git("merge", "--squash", "squashed")
	r.git("commit", "--message", "Squash")
	r.commit("after.txt", "After the merge")

	r.must("clean", "pushed", "squashed", "--worktree")
	assert.Equal(t, r.git("branch", "--format=%(refname:short)"), "main")
	assert.Assert(t, !r.exists(".worktrees/pushed") && !r.exists(".worktrees/squashed"))
	assert.Assert(t, cmp.Len(r.list(), 0))
}

func TestCleanWorktreeKeepsLongLivedBranches(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.configure("base: trunk\n")
	r.git("branch", "trunk")
	r.git("switch", "--create", "current")

	for _, branch := range []string{"main", "master", "develop", "trunk"} {
		r.start(branch)
		r.must("clean", branch, "--worktree", "--force")
		assert.Assert(t, !r.exists(".worktrees/"+branch))
		assert.Assert(t, r.tip(branch) != "", "%s was deleted", branch)
	}
}

func TestCleanWorktreeRemovesFilesOfRoot(t *testing.T) {
	t.Parallel()
	u, _ := asUnknownUser(newUser(t))
	r := u.install().initRepo("app")
	r.commit(".gitignore", "build/")
	r.start("topic")
	r.run("docker", "run", "--rm", "--volume", r.worktree("topic").dir+":/code", "--workdir", "/code", nodeImage(), "sh", "-ec", "mkdir -p build/deep; touch build/deep/file; chmod 700 build/deep")

	r.must("clean", "topic", "--worktree")
	assert.Assert(t, !r.exists(".worktrees/topic"))
	assert.Equal(t, r.tip("topic"), "")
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

func TestCleanSavesEditsThatGitOverlooks(t *testing.T) {
	t.Parallel()
	r, host := newCopySandbox(t)
	r.sh("topic", "git update-index --skip-worktree README.md; echo inside >README.md")
	host.git("update-index", "--assume-unchanged", "README.md")
	host.write("README.md", "outside")
	var saved []string
	for _, ref := range printedRef.FindAllString(r.sandbox("clean", "topic", "--worktree").Assert(t, icmd.Success).Stderr(), -1) {
		saved = append(saved, r.git("show", ref+":README.md"))
	}
	assert.DeepEqual(t, saved, []string{"inside", "outside"})
}

func TestAWorktreeWithoutItsIndexKeepsItsWork(t *testing.T) {
	t.Parallel()
	r, host := newCopySandbox(t)
	host.write("README.md", "edited")
	r.run("rm", ".git/worktrees/topic/index")
	assertFails(t, r.sandbox("clean", "topic", "--worktree"), 1, "uncommitted work in README.md")
	r.run("rm", ".git/worktrees/topic/index")
	r.start("topic")
	assert.Equal(t, host.git("status", "--porcelain"), "M README.md")
}

func TestStopSavesTheWorkInAWorktreeThatGoesWithTheContainer(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.start("topic")
	r.sh("topic", "git worktree add -q -b side /tmp/side; echo edited >/tmp/side/README.md")
	ref := lastRef(t, r.sandbox("stop", "topic").Assert(t, icmd.Success).Stderr())
	assert.Equal(t, r.git("show", ref+":README.md"), "edited")
}
