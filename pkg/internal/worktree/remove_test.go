package worktree

import (
	"os"
	"slices"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

func TestRefuseIfWorkWouldBeLost(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		steps   func(main, topic gittest.Dir)
		refusal string
	}{
		"no work":           {func(_, _ gittest.Dir) {}, ""},
		"an untracked file": {func(_, topic gittest.Dir) { topic.Write("a", "a") }, "uncommitted work in a; commit and push it, or pass --force"},
		"an edit":           {func(_, topic gittest.Dir) { topic.Write("README.md", "edited") }, "uncommitted work in README.md"},
		"an ignored file": {func(main, topic gittest.Dir) {
			main.Write(".git/info/exclude", "build\n")
			topic.Write("build/a", "a")
		}, ""},
		"a commit": {func(_, topic gittest.Dir) { topic.Commit("a", "a") }, "1 commit that exists nowhere else; push it, or pass --force"},
		"commits, and the worktree is gone": {func(main, topic gittest.Dir) {
			topic.Commit("a", "a")
			topic.Commit("b", "b")
			main.Git("worktree", "remove", topic.Path)
		}, "2 commits that exist nowhere else"},
		"a commit on a detached HEAD": {func(_, topic gittest.Dir) {
			topic.Git("switch", "--detach")
			topic.Commit("a", "a")
		}, "1 commit that exists nowhere else"},
		"pushed": {func(main, topic gittest.Dir) {
			main.Git("update-ref", "refs/remotes/origin/topic", topic.Commit("a", "a"))
		}, ""},
		"on another branch": {func(main, topic gittest.Dir) { main.Git("branch", "other", topic.Commit("a", "a")) }, ""},
		"squashed between other commits": {func(main, topic gittest.Dir) {
			topic.Commit("a", "a")
			topic.Commit("b", "b")
			main.Commit("before", "before")
			squash(main, "topic")
			main.Commit("after", "after")
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			c.steps(f.main, f.addWorktree("topic"))
			assertRefusal(t, f.tree("topic", "main").RefuseIfWorkWouldBeLost(t.Context()), c.refusal)
		})
	}
}

func TestRemoveSavesWhatExistsNowhereElse(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	topic := f.addWorktree("topic")
	topic.Commit("committed", "committed")
	topic.Write("README.md", "edited")
	topic.Write("untracked", "untracked")
	tree := f.tree("topic", "main")

	assert.NilError(t, tree.Remove(t.Context(), true, nil))
	_, err := os.Stat(f.main.Join(".worktrees"))
	assert.ErrorIs(t, err, os.ErrNotExist)
	assert.Equal(t, f.main.Git("branch", "--list", "topic"), "")

	saved, err := tree.Archive().List(t.Context())
	assert.NilError(t, err)
	at := slices.IndexFunc(saved, func(work gitsync.Saved) bool { return work.Uncommitted })
	assert.Assert(t, at >= 0, saved)
	f.main.Git("switch", "--detach", saved[at].Ref+"^")
	f.main.Git("stash", "apply", saved[at].Ref)
	assert.Equal(t, f.main.Read("committed")+" "+f.main.Read("README.md")+" "+f.main.Read("untracked"), "committed edited untracked")
}

func TestLongLivedBranches(t *testing.T) {
	for branch, want := range map[string]bool{"main": true, "master": true, "develop": true, "trunk": true, "topic": false} {
		tree := &Tree{sandbox: state.Unstored(state.Record{Identity: state.Identity{Branch: branch, Base: "trunk"}})}
		assert.Check(t, cmp.Equal(tree.isLongLived(), want), branch)
	}
}

func TestRemoveKeepsALongLivedBranch(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	trunk := f.addWorktree("trunk")
	commit := trunk.Commit("a", "a")
	tree := f.tree("trunk", "trunk")

	assert.NilError(t, tree.RefuseIfWorkWouldBeLost(t.Context()))
	assert.NilError(t, tree.Remove(t.Context(), true, nil))
	_, err := os.Stat(trunk.Path)
	assert.ErrorIs(t, err, os.ErrNotExist)
	assert.Equal(t, f.main.Git("rev-parse", "trunk"), commit)
}
