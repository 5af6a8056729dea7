package worktree

import (
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
)

func squash(main gittest.Dir, branch string) {
	main.Git("merge", "--squash", branch)
	main.Git("commit", "--message", "Squashed")
}

func TestOwnCommitsMerged(t *testing.T) {
	t.Parallel()
	fastForward := func(main, topic gittest.Dir) { main.Git("merge", topic.Commit("a", "a")) }
	for name, c := range map[string]struct {
		branch string
		steps  func(main, topic gittest.Dir)
		merged bool
	}{
		"no commits":     {"topic", func(_, _ gittest.Dir) {}, false},
		"not merged":     {"topic", func(_, topic gittest.Dir) { topic.Commit("a", "a") }, false},
		"only caught up": {"topic", func(main, topic gittest.Dir) { topic.Git("merge", main.Commit("a", "a")) }, false},
		"fast-forwarded": {"topic", fastForward, true},
		"long-lived":     {"develop", fastForward, false},
		"fast-forwarded, and the reflog has expired": {"topic", func(main, topic gittest.Dir) {
			fastForward(main, topic)
			main.Git("reflog", "expire", "--expire=all", "--all")
		}, false},
		"fast-forwarded to a commit that was made elsewhere": {"topic", func(main, topic gittest.Dir) {
			topic.Git("reset", "--hard", commitOn(main, "elsewhere", "Inside"))
			main.Git("merge", "topic")
		}, true},
		"a merge commit": {"topic", func(main, topic gittest.Dir) { main.Git("merge", "--no-ff", topic.Commit("a", "a")) }, true},
		"squashed": {"topic", func(main, topic gittest.Dir) {
			topic.Commit("a", "a")
			squash(main, "topic")
		}, true},
		"merged on the remote": {"topic", func(main, topic gittest.Dir) {
			main.Git("remote", "add", "origin", main.Join("absent.git"))
			main.Git("update-ref", "refs/remotes/origin/main", topic.Commit("a", "a"))
		}, true},
		"merged, then continued": {"topic", func(main, topic gittest.Dir) {
			fastForward(main, topic)
			topic.Commit("b", "b")
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			topic := f.addWorktree(c.branch)
			c.steps(f.main, topic)
			merged, err := f.tree(c.branch, "main").OwnCommitsMerged(t.Context(), git.ID(topic.Head()))
			assert.NilError(t, err)
			assert.Equal(t, merged, c.merged)
		})
	}
}
