package engine

import (
	"context"
	"errors"

	"github.com/docker/docker/api/types/volume"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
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
	_, err := e.api.VolumeCreate(ctx, volume.CreateOptions{Name: name, Labels: map[string]string{project.LabelShared: "true"}})
	return err
}
