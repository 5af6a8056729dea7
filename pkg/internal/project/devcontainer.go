package project

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/devcontainer"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// networkOwner returns the service whose network a service uses in the sandbox: as a rule, itself.
func (g *generator) networkOwner(service string) string {
	if slices.Contains(g.besideWorkspace, service) {
		return names.Workspace
	}
	return g.declaredNetworkOwner(service)
}

func (g *generator) declaredNetworkOwner(service string) string {
	for range g.model.Project.Services {
		other, joins := strings.CutPrefix(g.model.OwnReference(g.model.Project.Services[service].NetworkMode), types.ServicePrefix)
		if !joins {
			break
		}
		service = other
	}
	return service
}

// devContainerNeighbours returns the dev container's service, and those that share its network.
// They move into the workspace's, so that localhost and their names mean there what they mean in the dev container.
func (g *generator) devContainerNeighbours() []string {
	dev := g.model.DevContainer
	if dev == nil || dev.Service == "" || g.model.Project.Services[names.Workspace].NetworkMode == "host" {
		return nil
	}
	owner := g.model.Project.Services[g.declaredNetworkOwner(dev.Service)]
	isShared := func(key string) bool { return !definition.IsOwnNetwork(g.model.Project.Networks[key]) }
	if owner.NetworkMode != "" || owner.GetScale() > 1 || slices.ContainsFunc(slices.Collect(maps.Keys(owner.Networks)), isShared) {
		return nil
	}
	return slices.DeleteFunc(g.model.Project.ServiceNames(), func(name string) bool { return g.declaredNetworkOwner(name) != owner.Name })
}

// moveBesideWorkspace has the workspace take over the ports and names of its neighbours.
func (g *generator) moveBesideWorkspace() {
	if len(g.besideWorkspace) == 0 {
		return
	}
	g.turnLinksIntoAliases()
	workspace := g.out.Services[names.Workspace]
	workspace.NetworkMode = ""
	workspace.Networks = maps.Collect(maps.All(workspace.Networks))
	g.joinNetworks(&workspace)
	for _, name := range g.besideWorkspace {
		if name == names.Workspace {
			continue
		}
		service := g.out.Services[name]
		for key := range workspace.Networks {
			joined, own := cmp.Or(workspace.Networks[key], &types.ServiceNetworkConfig{}), cmp.Or(service.Networks[key], &types.ServiceNetworkConfig{})
			joined.Aliases = slices.Concat(joined.Aliases, []string{name}, own.Aliases, strings.Fields(service.Hostname))
			joined.Ipv4Address = cmp.Or(own.Ipv4Address, joined.Ipv4Address)
			workspace.Networks[key] = joined
		}
		workspace.Ports = append(workspace.Ports, service.Ports...)
		workspace.ExtraHosts = definition.Union(workspace.ExtraHosts, service.ExtraHosts)
		workspace.DNS, workspace.DNSSearch = append(workspace.DNS, service.DNS...), append(workspace.DNSSearch, service.DNSSearch...)
		// The engine refuses these for a container in another's network.
		service.Networks, service.Ports, service.Expose, service.ExtraHosts = nil, nil, nil, nil
		service.DNS, service.DNSSearch, service.DNSOpts, service.Hostname, service.MacAddress = nil, nil, nil, "", ""
		service.NetworkMode = types.ServicePrefix + names.Workspace
		dependOn(&service, names.Workspace, types.ServiceConditionStarted)
		g.out.Services[name] = service
	}
	g.out.Services[names.Workspace] = workspace
}

// turnLinksIntoAliases is needed as a container in another's network can neither have a link nor be the end of one.
func (g *generator) turnLinksIntoAliases() {
	for _, name := range g.out.ServiceNames() {
		service := g.out.Services[name]
		for _, link := range service.Links {
			other, alias, hasAlias := strings.Cut(link, ":")
			networks := g.out.Services[other].Networks
			for key := range networks {
				if hasAlias && definition.IsOwnNetwork(g.out.Networks[key]) {
					networks[key] = cmp.Or(networks[key], &types.ServiceNetworkConfig{})
					networks[key].Aliases = append(networks[key].Aliases, alias)
				}
			}
		}
		service.Links = nil
		g.out.Services[name] = service
	}
}

// enterDevContainer gives the workspace the dev container's working folder and remoteEnv.
func (g *generator) enterDevContainer(workspace *types.ServiceConfig) {
	dev := g.model.DevContainer
	// The code is at names.CodeDir already, and must not be mounted inside itself.
	workspace.Volumes = slices.DeleteFunc(workspace.Volumes, func(mount types.ServiceVolumeConfig) bool {
		folder, isCode := g.codeFolder(mount)
		return isCode && folder == "." && mount.Target != names.CodeDir && fspath.Within(names.CodeDir, mount.Target)
	})
	for _, mount := range workspace.Volumes {
		_, isCode := g.codeFolder(mount)
		if isCode && fspath.Within(mount.Target, dev.Folder) && !fspath.Within(names.CodeDir, dev.Folder) {
			workspace.WorkingDir = dev.Folder
		}
	}
	if below, ok := fspath.Below(names.CodeDir, dev.Folder); ok && !slices.ContainsFunc(g.model.Project.Services[dev.Service].Volumes,
		func(mount types.ServiceVolumeConfig) bool { return mount.Target == dev.Folder }) {
		workspace.WorkingDir = path.Join(names.CodeDir, below)
	}
	g.repeatVolumesInCodeDir(workspace)
	g.repeatVolumesOfCodeDir(workspace)

	known := types.Mapping{}.Merge(workspace.Environment.ToMapping()).Merge(g.Environment[dev.Service].ToMapping()).Merge(g.ImageEnv)
	remote := types.MappingWithEquals{}
	for name, value := range dev.RemoteEnv {
		remote[name] = new(devcontainer.WithContainerEnv(value, known))
	}
	workspace.Environment.OverrideBy(remote).OverrideBy(g.redirectValues(names.Workspace, remote))
}

// repeatVolumesOfCodeDir is the reverse of repeatVolumesInCodeDir, so that the code looks the same at each of its paths.
func (g *generator) repeatVolumesOfCodeDir(workspace *types.ServiceConfig) {
	for _, outer := range slices.Clone(workspace.Volumes) {
		if folder, isCode := g.codeFolder(outer); !isCode || folder != "." {
			continue
		}
		for _, inner := range slices.Clone(workspace.Volumes) {
			rest, nested := fspath.Below(names.CodeDir, inner.Target)
			inner.Target = path.Join(outer.Target, rest)
			if nested && inner.Type == types.VolumeTypeVolume && !hasMountAt(workspace, inner.Target) {
				workspace.Volumes = append(workspace.Volumes, inner)
			}
		}
	}
}
