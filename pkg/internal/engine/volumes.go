package engine

import (
	"context"
	"errors"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/docker/docker/api/types/volume"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// Volumes returns the names of a project's volumes.
func (e *Engine) Volumes(ctx context.Context, project string) ([]string, error) {
	list, err := e.api.VolumeList(ctx, volume.ListOptions{Filters: projectFilter(project)})
	names := make([]string, len(list.Volumes))
	for i, v := range list.Volumes {
		names[i] = v.Name
	}
	return names, err
}

func (e *Engine) removeVolumes(ctx context.Context, project string) error {
	names, err := e.Volumes(ctx, project)
	for _, name := range names {
		err = errors.Join(err, e.api.VolumeRemove(ctx, name, true))
	}
	return err
}

// EnsureSharedVolume creates a volume that belongs to no project, if it is missing.
func (e *Engine) EnsureSharedVolume(ctx context.Context, name string) error {
	_, err := e.api.VolumeCreate(ctx, volume.CreateOptions{Name: name, Labels: map[string]string{names.LabelGlobal: "true"}})
	return err
}

// ensureGlobalVolumes creates those of a project's volumes that outlive it.
func (e *Engine) ensureGlobalVolumes(ctx context.Context, p *types.Project) error {
	for _, v := range p.Volumes {
		if !bool(v.External) || !names.IsGlobalVolume(v.Name) {
			continue
		}
		if err := e.EnsureSharedVolume(ctx, v.Name); err != nil {
			return err
		}
	}
	return nil
}

// CreateBindVolume creates a volume that stands for a folder of the host, if it is missing.
func (e *Engine) CreateBindVolume(ctx context.Context, name, folder string, labels map[string]string) error {
	options := map[string]string{"type": "none", "o": "bind", "device": folder}
	_, err := e.api.VolumeCreate(ctx, volume.CreateOptions{Name: name, Labels: labels, DriverOpts: options})
	return err
}
