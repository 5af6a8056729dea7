package project

import (
	"net/netip"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// AwaitedJobs returns the services that another waits for to finish.
func AwaitedJobs(project *types.Project) []string {
	var jobs []string
	for _, service := range project.Services {
		for name, dependency := range service.DependsOn {
			if dependency.Condition == types.ServiceConditionCompletedSuccessfully {
				jobs = append(jobs, name)
			}
		}
	}
	return jobs
}

// Jobs returns the services for which an exit with code 0 is no failure: the
// awaited ones, and those that show no sign of being servers.
func Jobs(project *types.Project) []string {
	awaited := AwaitedJobs(project)
	return slices.DeleteFunc(project.ServiceNames(), func(name string) bool {
		service := project.Services[name]
		return !slices.Contains(awaited, name) && (len(service.Ports) > 0 || service.HealthCheck != nil)
	})
}

// Started returns the services that get a container: all but those with no replicas.
func Started(project *types.Project) []string {
	return slices.DeleteFunc(project.ServiceNames(), func(name string) bool {
		service := project.Services[name]
		return service.GetScale() == 0
	})
}

// WithFollowers adds to services those that use their network namespaces, such as their forwarders.
func WithFollowers(project *types.Project, services []string) []string {
	return slices.DeleteFunc(project.ServiceNames(), func(name string) bool {
		return !slices.ContainsFunc(services, func(leader string) bool {
			return name == leader || project.Services[name].NetworkMode == types.ServicePrefix+leader
		})
	})
}

// Part returns some services of a project that is up. They wait only for each
// other, and take the networks and volumes as they are.
func Part(project *types.Project, services []string) (*types.Project, error) {
	part, err := project.WithSelectedServices(services, types.IgnoreDependencies)
	if err != nil {
		return nil, err
	}
	part = part.WithoutUnnecessaryResources()
	for key, network := range part.Networks {
		part.Networks[key] = types.NetworkConfig{Name: network.Name, External: true}
	}
	for key, volume := range part.Volumes {
		part.Volumes[key] = types.VolumeConfig{Name: volume.Name, External: true}
	}
	return part, nil
}

// Builders returns the services that build the images of the named ones.
func Builders(project *types.Project, services []string) []string {
	return slices.DeleteFunc(project.ServiceNames(), func(name string) bool {
		builder := project.Services[name]
		usesItsImage := func(user string) bool { return project.Services[user].Image == builder.Image }
		return builder.Build == nil || !slices.ContainsFunc(services, usesItsImage)
	})
}

// SavedPorts returns the ports that a generated project's services publish themselves.
// Those that the gateway publishes for them are left out, as it does not say whose they are.
func SavedPorts(saved *types.Project) []names.Port {
	ports := []names.Port{}
	for _, name := range saved.ServiceNames() {
		for _, config := range saved.Services[name].Ports {
			published, err := strconv.Atoi(config.Published)
			if err == nil && name != gateway.Service {
				ports = append(ports, names.Port{
					Service: name, Target: int(config.Target), Published: published, Protocol: config.Protocol,
				})
			}
		}
	}
	return ports
}

// SavedSubnets returns the subnets of a generated project's networks.
func SavedSubnets(saved *types.Project) map[string]netip.Prefix {
	subnets := map[string]netip.Prefix{}
	for name, network := range saved.Networks {
		for _, pool := range network.Ipam.Config {
			if subnet, err := netip.ParsePrefix(pool.Subnet); err == nil {
				subnets[name] = subnet
			}
		}
	}
	return subnets
}

// DataVolumes returns the keys of the volumes that hold the services' data.
func DataVolumes(project *types.Project) (keys []string) {
	for name, service := range project.Services {
		if name == names.Workspace {
			continue
		}
		for _, mount := range service.Volumes {
			volume, named := project.Volumes[mount.Source]
			isOwn := named && !bool(volume.External) && volume.DriverOpts["device"] == ""
			if isOwn && !names.IsRepositoryVolume(mount.Source) {
				keys = append(keys, mount.Source)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(keys)))
}

// OwnedDirs returns the workspace's volumes that must belong to its user.
func OwnedDirs(project *types.Project) []string {
	var dirs []string
	for _, volume := range project.Services[names.Workspace].Volumes {
		if volume.Volume != nil && volume.Volume.NoCopy && !volume.ReadOnly {
			dirs = append(dirs, volume.Target)
		}
	}
	return dirs
}

// PackageVolumes returns the volumes inside the workspace's code that an image has
// filled, and that therefore belong to that image's user.
func PackageVolumes(project *types.Project) (volumes []string) {
	owned := OwnedDirs(project)
	for _, mount := range project.Services[names.Workspace].Volumes {
		inCode := mount.Type == types.VolumeTypeVolume && fspath.Within(names.CodeDir, mount.Target)
		if inCode && !mount.ReadOnly && !slices.Contains(owned, mount.Target) {
			volumes = append(volumes, project.Volumes[mount.Source].Name)
		}
	}
	return volumes
}

// UsesCode reports whether a service of a generated project mounts the sandbox's code.
func UsesCode(service types.ServiceConfig, worktree string) bool {
	return slices.ContainsFunc(service.Volumes, func(volume types.ServiceVolumeConfig) bool {
		return volume.Source == names.CodeVolume || isBind(volume) && fspath.Within(worktree, volume.Source)
	})
}

func isBind(mount types.ServiceVolumeConfig) bool { return mount.Type == types.VolumeTypeBind }

// BindsAt reports whether a generated service gets target from the sandbox's code: it is
// the host's file itself or, in copy mode, in the code's volume. A copy to there would
// overwrite the sandbox's own edits, which only sync can merge or save.
func BindsAt(service types.ServiceConfig, file, target string) bool {
	var innermost types.ServiceVolumeConfig
	for _, mount := range service.Volumes {
		if fspath.Within(mount.Target, target) && len(mount.Target) > len(innermost.Target) {
			innermost = mount
		}
	}
	if innermost.Type == types.VolumeTypeVolume {
		return innermost.Source == names.CodeVolume
	}
	rest, _ := fspath.Below(innermost.Target, target)
	return innermost.Type == types.VolumeTypeBind && filepath.Join(innermost.Source, rest) == file
}

// MountsPartOf reports whether a service mounts a path below the worktree, which
// a sandbox could replace with a link.
func MountsPartOf(project *types.Project, service types.ServiceConfig, worktree string) bool {
	if len(service.Secrets)+len(service.Configs) > 0 && len(FilesInWorktree(project, worktree)) > 0 {
		return true
	}
	return slices.ContainsFunc(service.Volumes, func(volume types.ServiceVolumeConfig) bool {
		return isBind(volume) && volume.Source != worktree && fspath.Within(worktree, volume.Source)
	})
}

// FilesInWorktree returns the files of the secrets and configs that lie in the worktree.
func FilesInWorktree(project *types.Project, worktree string) []string {
	isOutside := func(file string) bool { return !fspath.Within(worktree, file) }
	return slices.DeleteFunc(definition.MountedFiles(project), isOutside)
}

// MountPoints returns the worktree's folders that volumes are mounted on, which
// the engine would create as root.
func MountPoints(project *types.Project, worktree string) (folders []string) {
	for _, service := range project.Services {
		for _, outer := range service.Volumes {
			base, inWorktree := fspath.Below(worktree, outer.Source)
			if !inWorktree || !isBind(outer) {
				continue
			}
			for _, inner := range service.Volumes {
				rest, nested := fspath.Below(outer.Target, inner.Target)
				if nested && inner.Type == types.VolumeTypeVolume {
					folders = append(folders, path.Join(base, rest))
				}
			}
		}
	}
	return folders
}
