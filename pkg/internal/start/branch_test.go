package start_test

import (
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
)

func TestUnusualBranchesGetProjectsOfTheirOwn(t *testing.T) {
	t.Parallel()
	starter := sandboxtest.New(t, nil).Operations().Starter
	seen := map[string]bool{}
	for _, branch := range []string{"feature/foo", "feature-foo", "pr/Foo/1.2", "fix+a", "a-", "größe", strings.Repeat("x", 200)} {
		generated, _, err := starter.Preview(t.Context(), branch, sandboxtest.Endpoint)
		assert.NilError(t, err)
		assert.Check(t, cmp.Regexp(`^[a-z0-9]+(-[a-z0-9]+)*$`, generated.Name), "Compose takes it, and so does an image's name")
		assert.Check(t, !seen[generated.Name], branch)
		assert.Check(t, cmp.Equal(*generated.Services["workspace"].Environment["FEATURE_NAME"], branch))
		seen[generated.Name] = true
	}
}

func TestImpossibleBranchesLeaveNothing(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, nil)
	w.Repo.Git("branch", "a")
	refs := w.Repo.Git("for-each-ref")

	for branch, cause := range map[string]string{"-x": "valid", "../x": "valid", "a b": "valid", "a/b": `"a"`} {
		_, err := w.TryStart(start.Request{Branch: branch, Yes: true})
		assert.ErrorContains(t, err, branch)
		assert.ErrorContains(t, err, cause)
	}
	assert.Equal(t, w.Repo.Git("for-each-ref"), refs)
	assert.Assert(t, cmp.Len(w.Operations().States.Stored(t.Context()), 0))
	for _, folder := range []string{".worktrees", "x"} {
		_, err := os.Stat(w.Repo.Join(folder))
		assert.ErrorIs(t, err, os.ErrNotExist)
	}
}

func TestANewBranchStartsFromTheConfiguredBaseOrFrom(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, nil)
	develop, release := w.Repo.Commit("a", "a"), w.Repo.Commit("b", "b")
	w.Repo.Git("branch", "develop", develop)
	w.Repo.Git("branch", "release")
	w.Repo.Commit("sandbox.yaml", "base: develop\n")

	assert.Equal(t, w.Inside(w.Start("topic", "")).Head(), develop)
	fix, err := w.TryStart(start.Request{Branch: "fix", Yes: true, From: "release"})
	assert.NilError(t, err)
	assert.Equal(t, w.Inside(fix).Head(), release)
}

func TestAnExistingWorktreeNeedsNoFetchAndNoAnswer(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, nil)
	w.Repo.Git("remote", "add", "origin", w.Repo.Path)
	w.Repo.Git("worktree", "add", "-b", "topic", ".worktrees/topic")
	commit := w.Repo.Head()
	w.Repo.Commit("later", "later")

	record, err := w.TryStart(start.Request{Branch: "topic"})
	assert.NilError(t, err)
	assert.Equal(t, w.Inside(record).Head(), commit)
	assert.Equal(t, w.Repo.Git("for-each-ref", "refs/remotes"), "", "it fetched")
}

func TestAStrayFolderIsNeverTakenForTheWorktree(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, nil)
	replaced := w.Start("replaced", "")
	w.Stop("replaced")
	assert.NilError(t, os.RemoveAll(replaced.Worktree()))

	for _, branch := range []string{"replaced", "new"} {
		notes := ".worktrees/" + branch + "/notes.txt"
		w.Repo.Write(notes, "mine")
		_, err := w.TryStart(start.Request{Branch: branch, Yes: true})
		assert.ErrorContains(t, err, branch+" exists and is not the worktree")
		assert.Equal(t, w.Repo.Read(notes), "mine")
	}
	assert.Assert(t, cmp.Len(w.Running(replaced), 0))
	assert.Equal(t, w.Repo.Git("branch", "--list", "new"), "")

	// Once the folder is out of the way, the worktree is made again with no question.
	assert.NilError(t, os.RemoveAll(replaced.Worktree()))
	_, err := w.TryStart(start.Request{Branch: "replaced"})
	assert.NilError(t, err)
	assert.Equal(t, w.Inside(replaced).Git("status", "--porcelain"), "")
	assert.Equal(t, w.Inside(replaced).Read("README.md"), "hello\n")
}
