package engine

import (
	"context"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/mount"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// Setting is what a container gives the commands that run in it.
type Setting struct {
	// Image is a digest of the image's content, which is the same for equal builds of two branches.
	Image       string
	User        string
	WorkDir     string
	Environment []string
	// VolumeTargets are the folders that are volumes.
	VolumeTargets []string
	// CachesMade has the time at which each of its cache volumes was made.
	CachesMade []string
}

// SettingOf returns a container's setting.
func (e *Engine) SettingOf(ctx context.Context, containerID string) (Setting, error) {
	c, err := e.api.ContainerInspect(ctx, containerID)
	if err != nil {
		return Setting{}, err
	}
	setting := Setting{Image: c.Image, User: c.Config.User, WorkDir: c.Config.WorkingDir, Environment: c.Config.Env}
	for _, point := range c.Mounts {
		if point.Type == mount.TypeVolume {
			setting.VolumeTargets = append(setting.VolumeTargets, point.Destination)
		}
		if names.IsCacheVolume(point.Name) {
			cache, err := e.api.VolumeInspect(ctx, point.Name)
			if err != nil {
				return Setting{}, err
			}
			setting.CachesMade = append(setting.CachesMade, cache.CreatedAt)
		}
	}
	// The containerd image store forgets an image when a build takes its tag. Its id then has to do.
	if image, err := e.api.ImageInspect(ctx, c.Image); err == nil {
		setting.Image = contentOf(image)
	} else if !errdefs.IsNotFound(err) {
		return Setting{}, err
	}
	return setting, nil
}
