package engine

import (
	"context"

	"github.com/docker/cli/cli/command"
)

// isPodman is for the few places where its Docker API behaves in another way.
func (e *Engine) isPodman(ctx context.Context) bool {
	version, _ := e.api.ServerVersion(ctx)
	return len(version.Components) > 0 && version.Components[0].Name == "Podman Engine"
}

// withoutBuildKit makes Compose use the engine's classic builder.
type withoutBuildKit struct{ command.Cli }

func (withoutBuildKit) BuildKitEnabled() (bool, error) { return false, nil }
