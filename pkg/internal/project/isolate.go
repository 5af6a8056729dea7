package project

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// isolate makes per-sandbox whatever two copies of a service would share.
func (g *generator) isolate(service *types.ServiceConfig) {
	g.renameContainer(service)
	g.nameVolumes(service)
	g.ownImage(service)
	g.limitRestarts(service)
}

// renameContainer keeps the old name as an alias, for the services that connect to it.
func (g *generator) renameContainer(service *types.ServiceConfig) {
	if name := service.ContainerName; name != "" && name != service.Name {
		for key, network := range service.Networks {
			// On a shared network, the alias would answer for the user's own container.
			if !definition.IsOwnNetwork(g.out.Networks[key]) {
				continue
			}
			if network == nil {
				network = &types.ServiceNetworkConfig{}
			}
			network.Aliases = append(network.Aliases, name)
			service.Networks[key] = network
		}
	}
	service.ContainerName = ""

	// A reference to a container by its old name becomes a reference to its service.
	follow := func(reference string) string {
		own := g.model.OwnReference(reference)
		if own != reference {
			other := strings.Split(own, ":")[1]
			if _, declared := service.DependsOn[other]; !declared {
				dependOn(service, other, types.ServiceConditionStarted)
			}
		}
		return own
	}
	service.NetworkMode = follow(service.NetworkMode)
	service.Pid = follow(service.Pid)
	service.Ipc = follow(service.Ipc)
	for i, from := range service.VolumesFrom {
		service.VolumesFrom[i] = strings.TrimPrefix(follow(from), types.ServicePrefix)
	}
}

// nameVolumes names the anonymous volumes and those that the image declares,
// which would otherwise be lost with the container. Replicas must not share them.
func (g *generator) nameVolumes(service *types.ServiceConfig) {
	if service.GetScale() > 1 {
		return
	}
	for _, target := range g.ImageVolumes[service.Name] {
		mountedByUs := service.Name == names.Workspace && (target == names.CodeDir || target == names.HomeDir)
		if mountedByUs || hasMountAt(service, target) || len(service.VolumesFrom) > 0 {
			continue
		}
		anonymous := types.ServiceVolumeConfig{Type: types.VolumeTypeVolume, Target: target}
		service.Volumes = append(service.Volumes, anonymous)
	}
	for i, volume := range service.Volumes {
		if volume.Type == types.VolumeTypeVolume && volume.Source == "" {
			service.Volumes[i].Source = g.declareVolume(names.VolumeKey(service.Name, volume.Target))
		}
	}
}

func hasMountAt(service *types.ServiceConfig, target string) bool {
	for _, volume := range service.Volumes {
		if path.Clean(volume.Target) == path.Clean(target) {
			return true
		}
	}
	return slices.ContainsFunc(service.Tmpfs, func(tmpfs string) bool { return strings.Split(tmpfs, ":")[0] == target })
}

// declareVolume adds a volume of the sandbox's own, and returns its key.
func (g *generator) declareVolume(key string) string {
	g.out.Volumes[key] = types.VolumeConfig{Name: g.resourceName(key)}
	return key
}

// ownImage tags a branch's build for the branch, so that the user's own tag stays as it is.
func (g *generator) ownImage(service *types.ServiceConfig) {
	if image, shared := g.model.SharedImages[service.Name]; shared {
		if service.Build != nil {
			service.Image = image
		}
		return
	}
	if service.Build != nil {
		service.Image, service.PullPolicy = g.builtImage(service.Name), ""
		service.Build.Tags, service.Build.CacheTo = nil, nil
		return
	}
	untagged := func(image string) string { return strings.TrimSuffix(image, ":latest") }
	for _, name := range slices.Sorted(maps.Keys(g.model.Project.Services)) {
		builder := g.model.Project.Services[name]
		if builder.Build != nil && builder.Image != "" && untagged(builder.Image) == untagged(service.Image) {
			service.Image, service.PullPolicy = g.builtImage(name), types.PullPolicyNever
			return
		}
	}
}

func (g *generator) builtImage(service string) string {
	return g.model.Name + "-" + strings.ToLower(service)
}

// limitRestarts keeps forgotten sandboxes from returning with the engine. A bind
// of a subfolder gets no restart, as the engine would follow a new link unchecked.
func (g *generator) limitRestarts(service *types.ServiceConfig) {
	if service.Deploy != nil && service.Deploy.RestartPolicy != nil {
		if service.Deploy.RestartPolicy.Condition != "none" {
			service.Restart = types.RestartPolicyOnFailure
		}
		service.Deploy.RestartPolicy = nil
	}
	if service.Restart == types.RestartPolicyAlways || service.Restart == types.RestartPolicyUnlessStopped {
		service.Restart = types.RestartPolicyOnFailure
	}
	if MountsPartOf(g.out, *service, g.model.Worktree) {
		service.Restart = ""
	}
}

// renameVolumes gives the sandbox its own copy of each volume, except for a template's shared caches.
func (g *generator) renameVolumes() error {
	if g.out.Volumes == nil {
		g.out.Volumes = types.Volumes{}
	}
	for name, volume := range g.out.Volumes {
		var options struct{ Shared bool }
		if _, err := volume.Extensions.Get(definition.Extension, &options); err != nil {
			return fmt.Errorf("volume %q: %s: %w", name, definition.Extension, err)
		}
		if options.Shared {
			// Each user has a cache of their own, as they could not write to another's files.
			global := names.GlobalVolume(fmt.Sprintf("%s-%d", name, g.User.UID))
			g.out.Volumes[name] = types.VolumeConfig{Name: global, External: true}
		} else if !volume.External {
			volume.Name = g.resourceName(name)
			g.out.Volumes[name] = volume
		}
	}
	return nil
}

// ownVolume declares a volume of the project and returns a mount of it.
func (g *generator) ownVolume(key, target string) types.ServiceVolumeConfig {
	return types.ServiceVolumeConfig{
		Type:   types.VolumeTypeVolume,
		Source: g.declareVolume(key),
		Target: target,
		// Without nocopy, the engine would give an empty volume the image's owner again.
		Volume: &types.ServiceVolumeVolume{NoCopy: true},
	}
}
