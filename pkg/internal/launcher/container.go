package launcher

import (
	"context"
	"encoding/json"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

const setupFile = "/sandbox/setup.json"

type volumeMaker interface {
	EnsureSharedVolume(ctx context.Context, name string) error
}

// newContainer returns a one-off container, without its image, that runs the agent with process.Args.
// A built-in agent starts logged in, and with its first-run questions answered.
func newContainer(
	ctx context.Context, e volumeMaker, chosen *agent.Adapter, user names.User, how agent.Invocation,
	process engine.Process,
) (engine.OneOff, error) {
	process.Env = append(chosen.Environment(how.Variables), process.Env...)
	container := engine.OneOff{Owner: user, Process: process}
	if chosen.IsCustom() {
		return container, nil
	}
	setup, err := json.Marshal(chosen.HomeSetup(how))
	if err != nil {
		return container, err
	}
	volume, err := loginVolume(chosen, user)
	if err != nil {
		return container, err
	}
	launch := []string{layerNode, "/opt/agent/launch.js", setupFile, "/opt/agent/bin/" + chosen.Name()}
	container.Args = append(launch, process.Args...)
	container.Files = []engine.File{engine.TextFile(setupFile, 0o600, setup, user)}
	container.Mounts = []engine.Mount{{Source: volume, Target: agent.LoginDir}}
	container.Dirs = []string{agent.LoginDir}
	return container, e.EnsureSharedVolume(ctx, volume)
}
