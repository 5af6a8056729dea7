package workspace

import (
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

func TestTwoSandboxesHaveOneSettingUnlessTheHookWouldNotice(t *testing.T) {
	digest := func(branch string, port int, setting engine.Setting) string {
		var sandbox state.Record
		sandbox.Branch, sandbox.Project, sandbox.Ports = branch, "app-sandbox-"+branch, []names.Port{{Published: port}}
		return digestSetting(sandbox, config.Hook{Run: "npm ci"}, setting)
	}
	first := digest("a", 20001, engine.Setting{
		Image: "one", VolumeTargets: []string{"/workspace/node_modules", names.PrivateGitDir},
		Environment: []string{"FEATURE_NAME=a", "URL=http://localhost:20001/", "NODE_ENV=test"},
	})
	for name, c := range map[string]struct {
		change func(*engine.Setting)
		same   bool
	}{
		"nothing":    {func(*engine.Setting) {}, true},
		"the image":  {func(s *engine.Setting) { s.Image = "two" }, false},
		"a variable": {func(s *engine.Setting) { s.Environment[0] = "NODE_ENV=production" }, false},
		"a volume":   {func(s *engine.Setting) { s.VolumeTargets = append(s.VolumeTargets, "/workspace/web/node_modules") }, false},
		"a cache":    {func(s *engine.Setting) { s.CachesMade = []string{"today"} }, false},
		"the user":   {func(s *engine.Setting) { s.User = "1000:1000" }, false},
	} {
		setting := engine.Setting{
			Image: "one", VolumeTargets: []string{names.CodeDir, "/workspace/node_modules"},
			Environment: []string{"NODE_ENV=test", "FEATURE_NAME=b", "URL=http://localhost:20002/"},
		}
		c.change(&setting)
		assert.Equal(t, digest("b", 20002, setting) == first, c.same, name)
	}
}
