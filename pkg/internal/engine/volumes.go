package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/containerd/errdefs"
	"github.com/docker/compose/v2/pkg/api"
	"github.com/docker/docker/api/types/mount"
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

// EnsureInstallVolume is EnsureSharedVolume for a saved install of the repository at root.
func (e *Engine) EnsureInstallVolume(ctx context.Context, name, root string) error {
	labels := map[string]string{names.LabelGlobal: "true", names.LabelRepository: root}
	_, err := e.api.VolumeCreate(ctx, volume.CreateOptions{Name: name, Labels: labels})
	return err
}

// HasVolume reports whether the engine has a volume.
func (e *Engine) HasVolume(ctx context.Context, name string) (bool, error) {
	_, err := e.api.VolumeInspect(ctx, name)
	if errdefs.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

// EnsureVolume creates a project's volume as Compose would, if it is missing.
func (e *Engine) EnsureVolume(ctx context.Context, project, key string, config types.VolumeConfig) error {
	if present, err := e.HasVolume(ctx, config.Name); present || err != nil {
		return err
	}
	labels := map[string]string{api.ProjectLabel: project, api.VolumeLabel: key}
	maps.Copy(labels, config.Labels)
	options := volume.CreateOptions{Name: config.Name, Labels: labels, Driver: config.Driver, DriverOpts: config.DriverOpts}
	_, err := e.api.VolumeCreate(ctx, options)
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

// CreateBindVolume creates a volume that stands for a folder of the host, unless a container has it.
// An unused one is made anew, since Docker Desktop under WSL loses its way to the folder at a reboot.
func (e *Engine) CreateBindVolume(ctx context.Context, name, folder string, labels map[string]string) error {
	_ = e.api.VolumeRemove(ctx, name, false) // the engine refuses while it is in use
	options := map[string]string{"type": "none", "o": "bind", "device": folder}
	if e.isPodman(ctx) {
		options["o"] += ",uid=0" // which a bind ignores; without it, Podman gives the folder to the container's user
	}
	_, err := e.api.VolumeCreate(ctx, volume.CreateOptions{Name: name, Labels: labels, DriverOpts: options})
	return err
}

// volumeDir is where a container that is never started has the volume.
const volumeDir = "/volume"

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
	mounts := []mount.Mount{Mount{Source: files.Volume, Target: volumeDir}.api()}
	id, err := e.createUnstarted(ctx, files.Project, files.Image, mounts)
	if err != nil {
		return nil, fmt.Errorf("read volume %s: %w", files.Volume, err)
	}
	defer func() { _ = e.Remove(ctx, id) }()

	contents := map[string][]byte{}
	for _, name := range files.Names {
		content, err := e.readFile(ctx, id, path.Join(volumeDir, name), files.Limit)
		if err == nil {
			contents[name] = content
		} else if !errdefs.IsNotFound(err) {
			return nil, fmt.Errorf("read %s in volume %s: %w", name, files.Volume, err)
		}
	}
	return contents, nil
}

// WriteVolume puts files in a volume, by their paths in it. It uses a container as ReadVolume does.
func (e *Engine) WriteVolume(ctx context.Context, project, image, volume string, files []File) error {
	id, err := e.createUnstarted(ctx, project, image, []mount.Mount{Mount{Source: volume, Target: volumeDir}.api()})
	if err != nil {
		return fmt.Errorf("write to volume %s: %w", volume, err)
	}
	defer func() { _ = e.Remove(ctx, id) }()
	return e.copyBelow(ctx, id, volumeDir, files)
}

// helperWithVolumes returns a helper that has each volume in a folder of /volumes, as root.
func helperWithVolumes(image string, volumes []string) Helper {
	helper := Helper{Image: image, User: "0:0"}
	for n, name := range volumes {
		helper.Mounts = append(helper.Mounts, Mount{Source: name, Target: fmt.Sprint("/volumes/", n)})
	}
	return helper
}

// RenewVolumes removes the containers of services and empties their volumes, which the engine then fills from
// the image when it creates the next. The volumes themselves stay, as the workspace may have them mounted too.
func (e *Engine) RenewVolumes(ctx context.Context, project, image string, volumesByService map[string][]string) error {
	containers, err := e.Containers(ctx, project)
	if err != nil {
		return err
	}
	for _, c := range containers {
		if len(volumesByService[c.Service]) > 0 && !c.OneOff {
			if err := cmp.Or(e.Stop(ctx, c.ID), e.Remove(ctx, c.ID)); err != nil {
				return err
			}
		}
	}
	present, err := e.Volumes(ctx, project)
	wanted := slices.Concat(slices.Collect(maps.Values(volumesByService))...)
	if present = slices.DeleteFunc(present, func(name string) bool { return !slices.Contains(wanted, name) }); len(present) == 0 {
		return err
	}
	defer e.events.Step("Renewing volumes")()
	empty := Process{Args: []string{"find", "/volumes", "-mindepth", "2", "-delete"}, Stderr: e.events}
	return e.RunInHelper(ctx, project, helperWithVolumes(image, present), empty)
}
