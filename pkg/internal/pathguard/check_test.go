package pathguard

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/compose-spec/compose-go/v2/types"
	"gotest.tools/v3/assert"
)

func TestCheck(t *testing.T) {
	worktree, err := filepath.EvalSymlinks(t.TempDir())
	assert.NilError(t, err)
	assert.NilError(t, os.Mkdir(filepath.Join(worktree, "src"), 0o755))
	for link, target := range map[string]string{"inside": "src", "outside": t.TempDir(), "dangling": "../gone", "root": "."} {
		assert.NilError(t, os.Symlink(target, filepath.Join(worktree, link)))
	}
	for source, allowed := range map[string]bool{
		".": true, "src": true, "src/not/yet": true, "inside": true,
		"outside": false, "outside/not/yet": false, "dangling": false,
		"root": false, // it would show the worktree's .git uncovered
	} {
		t.Run(source, func(t *testing.T) {
			web := types.ServiceConfig{Volumes: []types.ServiceVolumeConfig{{Type: types.VolumeTypeBind, Source: filepath.Join(worktree, source)}}}
			err := Check(&types.Project{Services: types.Services{"web": web}}, worktree)
			if allowed {
				assert.NilError(t, err)
			} else {
				assert.ErrorContains(t, err, `service "web" binds "`+source+`", which leaves the worktree`)
			}
		})
	}
}
