package project

import (
	"path/filepath"
	"testing"

	"github.com/compose-spec/compose-go/v2/types"
	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

func TestAFileThatABindDeliversIsNotCopied(t *testing.T) {
	worktree := t.TempDir()
	service := types.ServiceConfig{Volumes: []types.ServiceVolumeConfig{
		{Type: types.VolumeTypeVolume, Source: "packages", Target: "/app/packages"},
		{Type: types.VolumeTypeBind, Source: worktree, Target: "/app"},
	}}
	for _, c := range []struct {
		name, target string
		want         bool
	}{
		{"src/a.js", "/app/src/a.js", true},
		{"src/a.js", "/app/a.js", false},
		{"src/a.js", "/src/a.js", false},
		{"packages/a.js", "/app/packages/a.js", false},
	} {
		assert.Check(t, BindsAt(service, filepath.Join(worktree, c.name), c.target) == c.want, c)
	}
}

func TestWatchCopiesNothingOverTheCodeInCopyMode(t *testing.T) {
	service := types.ServiceConfig{Volumes: []types.ServiceVolumeConfig{
		{Type: types.VolumeTypeVolume, Source: names.CodeVolume, Target: "/app"},
		{Type: types.VolumeTypeVolume, Source: "assets", Target: "/app/public"},
	}}
	assert.Assert(t, BindsAt(service, "/worktree/src/a.js", "/app/src/a.js"))
	assert.Assert(t, !BindsAt(service, "/worktree/public/a.css", "/app/public/a.css"))
}
