package definition

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/compose-spec/compose-go/v2/types"
	"gotest.tools/v3/assert"
)

func TestADockerignoreOutsideTheWorktreeIsNotRead(t *testing.T) {
	worktree, err := os.OpenRoot(t.TempDir())
	assert.NilError(t, err)
	defer worktree.Close()
	outside := filepath.Join(folderWith(t, map[string]string{"secret": ""}), "secret")
	assert.NilError(t, os.Symlink(outside, filepath.Join(worktree.Name(), ".dockerignore")))

	_, err = NewWatchFilter(worktree, Watch{Path: "."}, &types.BuildConfig{Context: worktree.Name(), Dockerfile: "Dockerfile"})
	assert.ErrorContains(t, err, ".dockerignore")
}
