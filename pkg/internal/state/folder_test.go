package state_test

import (
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

func TestRepositoriesOfOneNameDoNotShareTheUsersWorktreesFolder(t *testing.T) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	assert.NilError(t, err)
	dirOf := func(owner, worktrees string) string {
		root := filepath.Join(top, owner, "shop")
		repo := &git.Repo{Root: root, CommonDir: filepath.Join(root, ".git")}
		dir, err := state.WorktreesDir(repo, config.Config{}.WithDefaults(config.User{Worktrees: worktrees}))
		assert.NilError(t, err)
		return dir
	}
	mine, theirs := dirOf("me", "../../trees"), dirOf("them", "../../trees")
	assert.Check(t, mine != theirs)
	assert.Check(t, strings.HasPrefix(mine, filepath.Join(top, "trees", "shop-")), mine)
	assert.Equal(t, dirOf("me", ".trees"), filepath.Join(top, "me", "shop", ".trees"))
}
