package engine

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/docker/compose/v2/pkg/api"
	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/image"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// Image is one that was built for a sandbox, or for all.
type Image struct {
	ID string
	// Tags leaves out those that the user has added. It is empty for an image whose tag a later build has taken.
	Tags []string
	// HasOtherTags means that the user has tagged it too.
	HasOtherTags bool
	Size         int64
	// Project is the sandbox's, or "" for a shared image.
	Project string
	// OnBranch marks a shared layer on top of a branch's image.
	OnBranch bool
	// InUse means that a container, running or not, was made from it.
	InUse bool
}

// OurImages lists them. An image that a user has built from one of ours has our labels too, and is left out by its name.
func (e *Engine) OurImages(ctx context.Context) ([]Image, error) {
	summaries, err := listAgainIfChanged(func() ([]image.Summary, error) {
		return e.api.ImageList(ctx, image.ListOptions{Filters: labelFilter(api.ProjectLabel)})
	})
	if err != nil {
		return nil, err
	}
	containers, err := e.api.ContainerList(ctx, container.ListOptions{All: true})
	var images []Image
	for _, summary := range summaries {
		if ours, isOurs := imageOf(summary); isOurs {
			ours.InUse = slices.ContainsFunc(containers, func(c container.Summary) bool { return c.ImageID == ours.ID })
			images = append(images, ours)
		}
	}
	return images, err
}

// listAgainIfChanged is for a list with sizes. With the containerd image store, that fails if an entry is removed meanwhile.
func listAgainIfChanged[T any](list func() (T, error)) (result T, err error) {
	for range 5 {
		if result, err = list(); err == nil || !strings.Contains(err.Error(), "not found") {
			break
		}
	}
	return result, err
}

func imageOf(summary image.Summary) (_ Image, isOurs bool) {
	ours := Image{ID: summary.ID, Size: summary.Size}
	project := summary.Labels[api.ProjectLabel]
	switch {
	case names.IsSandboxProject(project):
		ours.Project = project
	case project == names.SharedProject:
		ours.OnBranch = summary.Labels[names.LabelOnBranch] != ""
	default:
		return Image{}, false
	}
	for _, tag := range summary.RepoTags {
		name := strings.TrimPrefix(strings.TrimPrefix(tag, "docker.io/"), "library/") // as Podman gives it
		switch {
		case names.IsSharedImage(name), ours.Project != "" && strings.HasPrefix(name, project):
			ours.Tags = append(ours.Tags, strings.TrimSuffix(name, ":latest"))
		case name != "<none>:<none>":
			ours.HasOtherTags = true
		}
	}
	return ours, len(ours.Tags) > 0 || !ours.HasOtherTags
}

// RemoveImage removes an image's name or, given its id, one that has none. The engine refuses while a container needs it.
func (e *Engine) RemoveImage(ctx context.Context, name string) error {
	defer e.imagesChanged()
	_, err := e.api.ImageRemove(ctx, name, image.RemoveOptions{PruneChildren: true})
	return unlessGone(err)
}

// Volume is one of the engine's, with its size.
type Volume struct {
	Name    string
	Project string
	// Repository is set for a saved install.
	Repository string
	Size       int64
	Created    time.Time
	// InUse means that a container, running or not, mounts it.
	InUse bool
}

// MeasureVolumes has the engine add up the files of every volume, which can take long.
func (e *Engine) MeasureVolumes(ctx context.Context) ([]Volume, error) {
	usage, err := e.api.DiskUsage(ctx, types.DiskUsageOptions{Types: []types.DiskUsageObject{types.VolumeObject}})
	var volumes []Volume
	for _, v := range usage.Volumes {
		measured := Volume{Name: v.Name, Project: v.Labels[api.ProjectLabel], Repository: v.Labels[names.LabelRepository]}
		measured.Created, _ = time.Parse(time.RFC3339, v.CreatedAt)
		if v.UsageData != nil {
			measured.Size, measured.InUse = max(v.UsageData.Size, 0), v.UsageData.RefCount > 0
		}
		volumes = append(volumes, measured)
	}
	return volumes, err
}

// MeasureContainers returns, by project, the bytes that the sandboxes' containers have written outside their volumes.
func (e *Engine) MeasureContainers(ctx context.Context) (map[string]int64, error) {
	containers, err := listAgainIfChanged(func() ([]container.Summary, error) {
		return e.api.ContainerList(ctx, container.ListOptions{All: true, Size: true, Filters: labelFilter(names.LabelID)})
	})
	sizes := map[string]int64{}
	for _, c := range containers {
		sizes[c.Labels[api.ProjectLabel]] += max(c.SizeRw, 0)
	}
	return sizes, err
}

// RemoveVolume is refused by the engine while a container mounts the volume.
func (e *Engine) RemoveVolume(ctx context.Context, name string) error {
	return unlessGone(e.api.VolumeRemove(ctx, name, false))
}
