package project

import (
	"path"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// configureWorkspace makes the workspace an idle container that has the code and a home folder.
func (g *generator) configureWorkspace(service *types.ServiceConfig) {
	if image := g.model.Config.Workspace.Image; image != "" {
		service.Image, service.Build = image, nil
	}
	g.useLayers(service)
	service.User, service.WorkingDir = g.User.String(), names.CodeDir
	service.Entrypoint, service.Command, service.Init = names.Idle, types.ShellCommand{}, new(true)
	service.HealthCheck = &types.HealthCheckConfig{Disable: true}
	// Other services get the code through the workspace, so it must not wait for them.
	service.DependsOn, service.Restart = nil, ""

	granted := service.CapAdd
	harden(service)

	service.Volumes = slices.DeleteFunc(service.Volumes, func(volume types.ServiceVolumeConfig) bool {
		return volume.Target == names.CodeDir || volume.Target == names.HomeDir
	})
	for i, mount := range service.Volumes {
		// The workspace is where the code is edited, under whichever path.
		if folder, isCode := g.codeFolder(mount); isCode && folder == "." && !g.model.FirstRelease {
			service.Volumes[i].ReadOnly = false
		}
	}
	service.Volumes = append(service.Volumes,
		g.bind(g.model.Worktree, names.CodeDir, false), g.ownVolume(names.HomeVolume, names.HomeDir))
	if g.model.DevContainer != nil {
		service.CapAdd = granted // it has any only on the user's word
		g.enterDevContainer(service)
	}

	service.Environment["HOME"] = new(names.HomeDir)
	trustRepository(service, 0)
	service.Environment.OverrideBy(g.configuredEnvironment())
}

// addShellEnvironment makes the tools that the image's user has in their shell work in any command.
func (g *generator) addShellEnvironment(workspace *types.ServiceConfig) {
	own := types.MappingWithEquals{}.OverrideBy(g.Environment[g.model.Config.Workspace.Service]).OverrideBy(workspace.Environment)
	for name, value := range g.ShellEnv {
		if own[name] == nil {
			workspace.Environment[name] = &value
		}
	}
}

// inheritService gives the workspace the image, environment and storage of workspace.service,
// but none of that service's access to the host.
func (g *generator) inheritService(workspace *types.ServiceConfig) error {
	copied, err := g.model.Project.WithServicesEnabled() // a deep copy
	if err != nil {
		return err
	}
	parent := copied.Services[g.model.Config.Workspace.Service]
	g.nameVolumes(&parent)
	g.ownImage(&parent)
	parent.Environment = types.MappingWithEquals{}.OverrideBy(parent.Environment)
	g.addEnvironment(&parent)
	g.redirect(&parent)
	parent.Volumes = slices.DeleteFunc(parent.Volumes, g.model.SharesStorage)
	if g.model.DevContainer != nil { // its settings go on top of the service's
		parent.Environment.OverrideBy(workspace.Environment)
		parent.EnvFiles = append(parent.EnvFiles, workspace.EnvFiles...)
		parent.ExtraHosts = definition.Union(parent.ExtraHosts, workspace.ExtraHosts)
		parent.Volumes = append(slices.DeleteFunc(parent.Volumes, func(mount types.ServiceVolumeConfig) bool {
			return g.model.MountsHost(mount) || hasMountAt(workspace, mount.Target)
		}), workspace.Volumes...)
	}

	workspace.Image = parent.Image
	workspace.Build = nil
	workspace.PullPolicy = types.PullPolicyNever
	workspace.Platform = parent.Platform
	workspace.Environment = g.portVariables().ToMappingWithEquals().OverrideBy(parent.Environment)
	workspace.EnvFiles = parent.EnvFiles
	workspace.ExtraHosts = parent.ExtraHosts
	workspace.Secrets, workspace.Configs = parent.Secrets, parent.Configs
	workspace.Volumes = parent.Volumes
	g.repeatVolumesInCodeDir(workspace)
	return nil
}

// repeatVolumesInCodeDir finds the volumes inside a bind of the code, such as node_modules,
// and mounts each at the same place below names.CodeDir too.
func (g *generator) repeatVolumesInCodeDir(workspace *types.ServiceConfig) {
	for _, outer := range slices.Clone(workspace.Volumes) {
		folder, inRepository := g.model.RepositoryPath(outer.Source)
		if !inRepository || !isBind(outer) {
			continue
		}
		for _, inner := range slices.Clone(workspace.Volumes) {
			rest, nested := fspath.Below(outer.Target, inner.Target)
			inner.Target = path.Join(names.CodeDir, folder, rest)
			hasSameTarget := func(mount types.ServiceVolumeConfig) bool { return mount.Target == inner.Target }
			if nested && inner.Type == types.VolumeTypeVolume && !slices.ContainsFunc(workspace.Volumes, hasSameTarget) {
				workspace.Volumes = append(workspace.Volumes, inner)
			}
		}
	}
}
