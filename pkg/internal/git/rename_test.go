package git

import (
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
)

func TestRenamesComeFromTheBranchsOwnReflog(t *testing.T) {
	d := gittest.Init(t, t.TempDir())
	d.Git("branch", "--move", "main", "second")
	d.Git("commit", "--allow-empty", "-m", "Branch: renamed refs/heads/fake to refs/heads/second")
	d.Git("branch", "--move", "second", "fix/third")
	d.Git("branch", "--copy", "fix/third", "copy")
	repo, err := Open(t.Context(), d.Path)
	assert.NilError(t, err)

	renames, err := repo.Renames(t.Context(), []string{"fix/third", "copy", "absent"})
	assert.NilError(t, err)
	assert.Equal(t, len(renames), 1)
	own := renames["fix/third"]
	assert.Equal(t, len(own), 2)
	assert.Equal(t, own[0].From+" "+own[1].From, "second main")
	assert.DeepEqual(t, repo.QuickHeads(), map[string]string{d.Path: "fix/third"})
}
