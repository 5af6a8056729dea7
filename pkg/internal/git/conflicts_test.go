package git_test

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
)

func TestMergeConflicts(t *testing.T) {
	d := gittest.Init(t, t.TempDir())
	d.Git("switch", "--create", "topic")
	topic := git.ID(d.Commit("a file.txt", "ours\n"))
	d.Git("switch", "main")
	apart, clashing := git.ID(d.Commit("other.txt", "theirs\n")), git.ID(d.Commit("a file.txt", "theirs\n"))
	repo := open(t, d.Path)

	conflicts, err := repo.MergeConflicts(t.Context(), topic, apart)
	assert.NilError(t, err)
	assert.Check(t, cmp.Len(conflicts, 0))

	conflicts, err = repo.MergeConflicts(t.Context(), topic, clashing)
	assert.NilError(t, err)
	assert.DeepEqual(t, conflicts, []string{"a file.txt"})
	assert.Equal(t, d.Git("status", "--porcelain"), "")

	_, err = repo.MergeConflicts(t.Context(), topic, git.ID(strings.Repeat("1", len(topic))))
	assert.ErrorContains(t, err, "merge-tree")
}
