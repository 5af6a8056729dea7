package project

import (
	"fmt"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

func (g *generator) volumes() error {
	if g.out.Volumes == nil {
		g.out.Volumes = types.Volumes{}
	}
	for name, volume := range g.out.Volumes {
		var options struct{ Shared bool }
		if _, err := volume.Extensions.Get(extension, &options); err != nil {
			return fmt.Errorf("volume %q: %s: %w", name, extension, err)
		}
		if options.Shared {
			// Each user has a cache of their own, as they could not write to another's files.
			g.out.Volumes[name] = types.VolumeConfig{Name: names.GlobalVolume(fmt.Sprintf("%s-%d", name, g.User.UID)), External: true}
		} else if !volume.External {
			volume.Name = g.Name + "_" + name
			g.out.Volumes[name] = volume
		}
	}
	return nil
}

// DataVolumes returns the keys of the volumes that hold the services' data.
func DataVolumes(project *types.Project) (keys []string) {
	for name, service := range project.Services {
		for _, mount := range service.Volumes {
			volume, named := project.Volumes[mount.Source]
			if named && name != names.Workspace && !bool(volume.External) && volume.DriverOpts["device"] == "" && !names.IsRepositoryVolume(mount.Source) {
				keys = append(keys, mount.Source)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(keys)))
}

// ownVolume declares a volume of the project and returns a mount of it.
func (g *generator) ownVolume(name, target string) types.ServiceVolumeConfig {
	g.out.Volumes[name] = types.VolumeConfig{Name: g.Name + "_" + name}
	// Without nocopy, the engine would give an empty volume the image's owner again.
	return types.ServiceVolumeConfig{Type: types.VolumeTypeVolume, Source: name, Target: target, Volume: &types.ServiceVolumeVolume{NoCopy: true}}
}
