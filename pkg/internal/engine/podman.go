package engine

import (
	"context"

	"github.com/docker/cli/cli/command"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
)

func (e *Engine) isPodman(ctx context.Context) bool {
	version, _ := e.api.ServerVersion(ctx)
	return len(version.Components) > 0 && version.Components[0].Name == "Podman Engine"
}

// withoutBuildKit makes Compose use the engine's classic builder.
type withoutBuildKit struct{ command.Cli }

func (withoutBuildKit) BuildKitEnabled() (bool, error) { return false, nil }

// copyVolumeByVolume is CopyIn for Podman, which reaches a stopped container's volume only if the copy begins in it.
// Docker cannot copy in this way, since it leaves the owner of the folder that a copy begins in.
func (e *Engine) copyVolumeByVolume(ctx context.Context, containerID string, files []File) error {
	inspected, err := e.api.ContainerInspect(ctx, containerID)
	if err != nil {
		return err
	}
	byMount := map[string][]File{}
	for _, file := range files {
		innermost := "/"
		for _, point := range inspected.Mounts {
			if fspath.Within(point.Destination, file.Path) && len(point.Destination) > len(innermost) {
				innermost = point.Destination
			}
		}
		file.Path, _ = fspath.Below(innermost, file.Path)
		byMount[innermost] = append(byMount[innermost], file)
	}
	for dir, files := range byMount {
		if err := e.copyBelow(ctx, containerID, dir, files); err != nil {
			return err
		}
	}
	return nil
}
