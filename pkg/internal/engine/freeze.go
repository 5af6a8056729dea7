package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
)

// Frozen runs work while every container of the project that can write to the
// host's files is paused, so that what work checks is still so when it acts.
func (e *Engine) Frozen(ctx context.Context, project string, work func() error) (err error) {
	running, err := e.api.ContainerList(ctx, container.ListOptions{Filters: projectFilter(project)})
	if err != nil {
		return err
	}
	lasting := context.WithoutCancel(ctx)
	defer func() { err = errors.Join(err, e.Unpause(lasting, project)) }()
	for _, c := range running {
		if !slices.ContainsFunc(c.Mounts, func(m container.MountPoint) bool { return m.Type == mount.TypeBind && m.RW }) {
			continue
		}
		// One that has ended meanwhile can write no more.
		if err := e.api.ContainerPause(lasting, c.ID); err != nil && !errdefs.IsNotFound(err) && !errdefs.IsConflict(err) {
			return err
		}
	}
	return work()
}
