package project

import (
	"fmt"
	"maps"
	"net/netip"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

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
	services := saved.AllServices()
	for _, name := range slices.Sorted(maps.Keys(services)) {
		for _, config := range services[name].Ports {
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
			if isOwn && !names.IsRepositoryVolume(mount.Source) && mount.Source != names.InlineVolume {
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
		if volume.Volume != nil && volume.Volume.NoCopy && !volume.ReadOnly && volume.Source != names.InlineVolume {
			dirs = append(dirs, volume.Target)
		}
	}
	// The engine makes the folders above a mount point as root, and git could not write in those of the code's volume.
	for _, volume := range project.Services[names.Workspace].Volumes {
		isOwned := func(dir string) bool { return slices.Contains(dirs, dir) }
		for _, top := range slices.DeleteFunc([]string{names.CodeDir, names.HomeDir}, func(dir string) bool { return !isOwned(dir) }) {
			for dir := path.Dir(volume.Target); fspath.Within(top, dir) && !isOwned(dir); dir = path.Dir(dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

// PackageVolumes returns the workspace's volumes that an image has filled, and that therefore belong to that
// image's user: those inside its code and, if dev is not nil, those that no service without the code has.
func PackageVolumes(project *types.Project, dev *definition.DevContainer) (volumes []string) {
	owned := OwnedDirs(project)
	isPrivate := func(key string) bool {
		return !slices.ContainsFunc(project.ServiceNames(), func(name string) bool {
			service := project.Services[name]
			// One that runs the same code, such as a worker, shares the dev container's packages.
			return name != dev.Service && mountsVolume(service, key) && !UsesRepository(service) && !mountsVolume(service, names.CodeVolume)
		})
	}
	for _, mount := range project.Services[names.Workspace].Volumes {
		volume := project.Volumes[mount.Source]
		if mount.Type != types.VolumeTypeVolume || mount.ReadOnly || bool(volume.External) || slices.Contains(owned, mount.Target) {
			continue
		}
		if mount.Source == names.InlineVolume { // its files have the owners that the definition gives them
			continue
		}
		if fspath.Within(names.CodeDir, mount.Target) || dev != nil && isPrivate(mount.Source) {
			volumes = append(volumes, volume.Name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(volumes)))
}

// UsesRepository reports whether a service of a generated project mounts the private repository of mount mode.
func UsesRepository(service types.ServiceConfig) bool {
	return mountsVolume(service, names.GitVolume)
}

func mountsVolume(service types.ServiceConfig, key string) bool {
	return slices.ContainsFunc(service.Volumes, func(mount types.ServiceVolumeConfig) bool { return mount.Source == key })
}

// UsesCode reports whether a service of a generated project mounts the sandbox's code.
func UsesCode(service types.ServiceConfig, worktree string) bool {
	return mountsVolume(service, names.CodeVolume) || BindsWorktree(service, worktree)
}

// BindsWorktree reports whether a service of a generated project binds the worktree or a part of it.
func BindsWorktree(service types.ServiceConfig, worktree string) bool {
	return slices.ContainsFunc(service.Volumes, func(volume types.ServiceVolumeConfig) bool {
		return isBind(volume) && fspath.Within(worktree, volume.Source)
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

// FolderVolumesOf returns the volumes that stand for missing folders in a service that runs as user.
func FolderVolumesOf(user names.User, project *types.Project, missing map[string]definition.MissingPathFallback) (volumes []string) {
	for folder := range missing {
		key := names.FolderVolume(folder)
		for _, service := range project.Services {
			uid, _, _ := strings.Cut(service.User, ":")
			if uid == strconv.Itoa(user.UID) && mountsVolume(service, key) {
				volumes = append(volumes, project.Volumes[key].Name)
			}
		}
	}
	return volumes
}

// CreatedBinds returns the worktree's bound paths that the engine would make as root if they were missing.
func CreatedBinds(project *types.Project, worktree string) (folders []string) {
	for _, service := range project.AllServices() {
		for _, mount := range service.Volumes {
			if folder, inWorktree := fspath.Below(worktree, mount.Source); inWorktree && mount.Bind != nil && mount.Bind.CreateHostPath {
				folders = append(folders, folder)
			}
		}
	}
	return folders
}

// WithServicesOf returns a saved project with some of its services as a newer one has them. It keeps a service as
// it is if the newer lacks it, or has it on other ports or networks, which only a whole start can arrange.
func WithServicesOf(saved, newer *types.Project, services []string) (merged *types.Project, kept []string) {
	merged, _ = saved.WithServicesEnabled() // a deep copy
	fresh, _ := newer.WithServicesEnabled()
	for _, name := range services {
		service, exists := fresh.Services[name]
		if !exists || !fitsInPlaceOf(saved.Services[name], service) {
			kept = append(kept, name)
			continue
		}
		maps.DeleteFunc(service.DependsOn, func(other string, _ types.ServiceDependency) bool { return saved.Services[other].Name == "" })
		merged.Services[name] = service
		delete(merged.Services, names.Forwarder(name))
		if forwarder, needed := fresh.Services[names.Forwarder(name)]; needed {
			merged.Services[forwarder.Name] = forwarder
		}
		merged.Volumes = definition.Union(fresh.Volumes, merged.Volumes)
		merged.Secrets = definition.Union(fresh.Secrets, merged.Secrets)
		merged.Configs = definition.Union(fresh.Configs, merged.Configs)
	}
	return merged, kept
}

func fitsInPlaceOf(before, after types.ServiceConfig) bool {
	place := func(service types.ServiceConfig) string {
		var ports []string
		for _, port := range service.Ports {
			ports = append(ports, fmt.Sprint(port.Published, ":", port.Target, "/", port.Protocol))
		}
		return fmt.Sprint(ports, slices.Sorted(maps.Keys(service.Networks)), service.NetworkMode, service.Links, service.VolumesFrom)
	}
	return place(before) == place(after)
}

// WholeBuilds returns the builds whose context is the whole worktree, with their paths relative to it.
func WholeBuilds(project *types.Project, worktree string) (builds []types.BuildConfig) {
	for _, name := range project.ServiceNames() {
		if build := project.Services[name].Build; build != nil && build.Context == worktree {
			dockerfile, _ := fspath.Below(worktree, fspath.Absolute(worktree, build.Dockerfile))
			builds = append(builds, types.BuildConfig{Dockerfile: dockerfile, DockerfileInline: build.DockerfileInline})
		}
	}
	return builds
}

// Shared returns the images and the cache volumes that a project has in common with other sandboxes.
func Shared(project *types.Project) (images, caches []string) {
	for _, service := range project.AllServices() {
		if names.IsSharedImage(service.Image) {
			images = append(images, service.Image)
		}
	}
	for _, volume := range project.Volumes {
		if names.IsCacheVolume(volume.Name) {
			caches = append(caches, volume.Name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(images))), caches
}
