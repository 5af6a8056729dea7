package e2e

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/icmd"
)

func TestUnusualBranchNames(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	branches := []string{"feature/foo", "feature-foo", "pr/Foo/1.2", "fix+a", "a-", "größe", strings.Repeat("x", 200)}

	for _, branch := range branches {
		r.start(branch)
	}

	projects := map[string]bool{}
	for _, branch := range branches {
		assert.Equal(t, r.sh(branch, `git branch --show-current; echo "$FEATURE_NAME"`), branch+"\n"+branch)
		projects[r.inspect(branch).Project] = true
	}
	assert.Assert(t, cmp.Len(projects, len(branches)))
}

func TestImpossibleBranchNames(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.git("branch", "a")
	refs := r.git("for-each-ref")

	for branch, cause := range map[string]string{"-x": "valid", "../x": "valid", "a b": "valid", "a/b": `"a"`} {
		result := r.sandbox("start", "-d", "-y", "--", branch)
		assert.Check(t, result.ExitCode != 0, result)
		assertContains(t, result.Stderr(), branch, cause)
	}

	r.assertNoSandbox()
	assert.Equal(t, r.git("for-each-ref"), refs)
	assert.Assert(t, !r.exists("x"))
}

func TestTagWithTheBranchName(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	commit := r.createBranch("v1", "Either | or")
	r.git("tag", "v1", "main")
	r.git("tag", "v2", commit)

	assertContains(t, r.start("v1").Stderr(), commit[:7], "Either | or", "Ada Tester")
	assert.Equal(t, r.sh("v1", "git rev-parse HEAD"), commit)

	r.start("v2")
	assert.Equal(t, r.tip("v2"), r.tip("main"), "a tag is no branch, so v2 starts from the base")
	assert.Equal(t, r.worktree("v2").git("symbolic-ref", "HEAD"), "refs/heads/v2")
}

func TestAheadAndBehindWithGitSpeakingGerman(t *testing.T) {
	t.Parallel()
	r := newRepo(t).with("LANGUAGE=de")
	r.addRemote("origin")
	r.pushBranch("one", "Pushed")
	r.git("branch", "--force", "one", "main")
	r.git("push", "origin", "main:refs/heads/two")
	unpushed := r.createBranch("two", "Unpushed")

	assertContains(t, r.start("one", "--use", "remote").Stderr(), "behind", "Pushed", "ago")
	assertContains(t, r.start("two", "--use", "local").Stderr(), "ahead", "Unpushed", "ago")
	assert.Equal(t, r.tip("one"), r.git("rev-parse", "origin/one"))
	assert.Equal(t, r.tip("two"), unpushed)
}

func TestNoRemote(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	assertContains(t, strings.ToLower(r.start("topic").Stderr()), "no remote")
}

func TestRemoteNotNamedOrigin(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	commit := r.addRemote("upstream").pushBranch("topic", "Theirs")

	assertContains(t, r.start("topic").Stderr(), "upstream/topic")
	assert.Equal(t, r.tip("topic"), commit)
}

func TestFetchFails(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	commit := r.addRemote("origin").pushBranch("topic", "Fetched earlier")
	r.git("fetch")
	r.git("remote", "set-url", "origin", r.path("gone.git"))

	assertContains(t, r.start("topic").Stderr(), "fetch", "origin")
	assert.Equal(t, r.tip("topic"), commit)
}

func TestExistingWorktreeNeedsNoFetchAndNoAnswer(t *testing.T) {
	t.Parallel()
	r, local, _ := newDivergedRepo(t)
	r.git("worktree", "add", ".worktrees/topic", "topic")

	r.sandbox("start", "topic", "-d").Assert(t, icmd.Success)
	assert.Equal(t, r.sh("topic", "git rev-parse HEAD"), local)
	assert.Equal(t, r.git("for-each-ref", "refs/remotes/origin/topic"), "", "it fetched")
}

func TestNewBranchStartsFromTheBase(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	develop, release := r.createBranch("develop", "On develop"), r.createBranch("release", "On release")
	r.configure("base: develop\n")

	r.start("topic")
	r.start("fix", "--from", "release")
	assert.Equal(t, r.tip("topic"), develop)
	assert.Equal(t, r.tip("fix"), release)
}
