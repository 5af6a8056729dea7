package git_test

import (
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
)

func TestMain(m *testing.M) { os.Exit(gittest.Isolate(m.Run)) }

func open(t *testing.T, dir string) *git.Repo {
	t.Helper()
	repo, err := git.Open(t.Context(), dir)
	assert.NilError(t, err)
	return repo
}

func TestMerged(t *testing.T) {
	squash := func(d gittest.Dir) {
		d.Git("merge", "--squash", "topic")
		d.Git("commit", "-m", "Squashed")
	}
	onTopic := func(d gittest.Dir, args ...string) {
		d.Git("switch", "topic")
		d.Git(args...)
	}
	for name, c := range map[string]struct {
		then func(gittest.Dir)
		want bool
	}{
		"untouched":    {func(gittest.Dir) {}, false},
		"merged":       {func(d gittest.Dir) { d.Git("merge", "--no-edit", "topic") }, true},
		"rebased":      {func(d gittest.Dir) { d.Git("cherry-pick", "main..topic") }, true},
		"partly taken": {func(d gittest.Dir) { d.Git("cherry-pick", "topic^") }, false},
		"conflicting":  {func(d gittest.Dir) { d.Commit("a", "other\n") }, false},
		"squashed":     {squash, true},
		"squashed, then edited": {func(d gittest.Dir) {
			squash(d)
			d.Commit("a", "later\n")
		}, true},
		"squashed, then continued": {func(d gittest.Dir) {
			squash(d)
			d.Git("switch", "topic")
			d.Commit("c", "more\n")
		}, false},
		"squashed, then indented on the branch": {func(d gittest.Dir) {
			squash(d)
			d.Git("switch", "topic")
			d.Commit("a", "    a\n")
		}, false},
		"commits that cancel out": {func(d gittest.Dir) { onTopic(d, "revert", "--no-edit", "main..topic") }, false},
	} {
		t.Run(name, func(t *testing.T) {
			d := gittest.Init(t, t.TempDir())
			d.Git("switch", "-c", "topic")
			d.Commit("a", "a\n")
			d.Commit("b", "b\n")
			d.Git("switch", "main")
			d.Commit("unrelated", "x\n")
			c.then(d)
			merged, err := open(t, d.Path).Merged(t.Context(), git.ID(d.Git("rev-parse", "topic")), git.ID(d.Git("rev-parse", "main")))
			assert.NilError(t, err)
			assert.Equal(t, merged, c.want)
		})
	}
}

func TestCheckBranchName(t *testing.T) {
	repo := open(t, gittest.Init(t, t.TempDir()).Path)
	for _, name := range []string{"feature/login", "é$x", strings.Repeat("a", 250)} {
		assert.NilError(t, repo.CheckBranchName(t.Context(), name))
	}
	for name, want := range map[string]string{
		"-x": "starts with a dash", "../x": `contains ".."`, "a b": "contains a space", "HEAD": "git reserves it",
		"": "check-ref-format", "x.lock": "check-ref-format", strings.Repeat("a", 251): "use at most 250",
	} {
		assert.ErrorContains(t, repo.CheckBranchName(t.Context(), name), want)
	}
}
