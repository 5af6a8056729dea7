package engine

import (
	"context"
	"fmt"
	"path"

	"github.com/containerd/errdefs"
	"github.com/docker/compose/v2/pkg/api"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// VolumeFiles names files at the top of a volume.
type VolumeFiles struct {
	Volume string
	Names  []string
	Limit  int64 // bytes of each
	// The engine reads a volume only through a container, which is made from Image and never
	// started. It belongs to Project, so that Down finds one that a killed command left.
	Image, Project string
}

// ReadVolume returns the content of those of the files that exist, by name.
func (e *Engine) ReadVolume(ctx context.Context, files VolumeFiles) (map[string][]byte, error) {
	const dir = "/volume"
	config := &container.Config{Image: files.Image, Entrypoint: names.Idle, Labels: map[string]string{
		api.ProjectLabel: files.Project, api.ServiceLabel: names.Workspace, api.OneoffLabel: "True", api.ConfigHashLabel: "helper",
	}}
	host := &container.HostConfig{NetworkMode: "none", Mounts: []mount.Mount{Mount{Source: files.Volume, Target: dir}.api()}}
	created, err := e.api.ContainerCreate(ctx, config, host, nil, nil, "")
	if err != nil {
		return nil, fmt.Errorf("read volume %s: %w", files.Volume, err)
	}
	defer func() { _ = e.Remove(ctx, created.ID) }()

	contents := map[string][]byte{}
	for _, name := range files.Names {
		content, err := e.readFile(ctx, created.ID, path.Join(dir, name), files.Limit)
		if err == nil {
			contents[name] = content
		} else if !errdefs.IsNotFound(err) {
			return nil, fmt.Errorf("read %s in volume %s: %w", name, files.Volume, err)
		}
	}
	return contents, nil
}
