package installs

import (
	"testing"

	"github.com/compose-spec/compose-go/v2/types"
	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

func TestOnlyVolumesThatNothingElseWritesAreSaved(t *testing.T) {
	mount := func(source, target string) types.ServiceVolumeConfig {
		return types.ServiceVolumeConfig{Source: source, Target: target}
	}
	generated := &types.Project{
		Services: types.Services{
			names.Workspace: {Volumes: []types.ServiceVolumeConfig{
				mount("/worktree", "/workspace"), mount(names.GitVolume, "/git"), mount("cache", "/cache"), mount("theirs", "/theirs"),
				mount("modules", "/app/node_modules"), mount("modules", "/workspace/node_modules"), mount("uploads", "/uploads"),
			}},
			"app":   {Volumes: []types.ServiceVolumeConfig{mount("modules", "/app/node_modules")}},
			"files": {Volumes: []types.ServiceVolumeConfig{mount("uploads", "/data")}},
		},
		Volumes: types.Volumes{
			names.GitVolume: {Name: "p_git"}, "modules": {Name: "p_modules"}, "uploads": {Name: "p_uploads"},
			"cache": {Name: "docker-sandbox-node-cache-0", External: true}, "theirs": {Name: "theirs", External: true},
		},
	}
	l := layoutOf(generated, "/worktree", []engine.Container{{Service: names.Workspace, Running: true}, {Service: "app"}, {Service: "files", Running: true}})
	assert.DeepEqual(t, l.volumes, []engine.Mount{{Source: "p_modules", Target: "/volumes/" + folderName("/app/node_modules")}})
	assert.DeepEqual(t, l.overlooked, []string{"/workspace", "/git", "/cache", "/app/node_modules", "/workspace/node_modules"})
}

func TestJudgeEffects(t *testing.T) {
	containers := []engine.Container{{Service: "db", Addresses: []string{"10.0.0.2"}}}
	assert.NilError(t, judgeEffects("\nIP\n10.0.0.1\n10.0.0.20\n", containers))
	assert.ErrorContains(t, judgeEffects("\nIP\n10.0.0.2\n", containers), `service "db"`)
	assert.ErrorContains(t, judgeEffects("dist/a\ndist/b\n\nIP\n", containers), "it changed dist/a, dist/b,")
}
