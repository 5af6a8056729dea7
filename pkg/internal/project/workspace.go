package project

import (
	"cmp"
	"path"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// configureWorkspace makes the workspace an idle container that has the code and a home folder.
func (g *generator) configureWorkspace(service *types.ServiceConfig) {
	if image := g.model.Config.Workspace.Image; image != "" {
		service.Image, service.Build = image, nil
	}
	service.User, service.WorkingDir = g.User.String(), names.CodeDir
	service.Entrypoint, service.Command, service.Init = names.Idle, types.ShellCommand{}, new(true)
	service.HealthCheck = &types.HealthCheckConfig{Disable: true}
	// Other services get the code through the workspace, so it must not wait for them.
	service.DependsOn, service.Restart = nil, ""

	harden(service)

	service.Environment.OverrideBy(types.NewMappingWithEquals([]string{
		"HOME=" + names.HomeDir,
		// Docker Desktop shows shared files as root's, which git would distrust.
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=safe.directory", "GIT_CONFIG_VALUE_0=*",
	})).OverrideBy(types.NewMappingWithEquals(g.model.Config.Env))

	service.Volumes = slices.DeleteFunc(service.Volumes, func(volume types.ServiceVolumeConfig) bool {
		return volume.Target == names.CodeDir || volume.Target == names.HomeDir
	})
	service.Volumes = append(service.Volumes,
		bind(g.model.Worktree, names.CodeDir, false), g.ownVolume(names.HomeVolume, names.HomeDir))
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
	g.rewriteURLs(&parent)

	workspace.Image = cmp.Or(g.GitImage, parent.Image)
	workspace.Build = nil
	workspace.PullPolicy = types.PullPolicyNever
	workspace.Platform = parent.Platform
	workspace.Environment, workspace.EnvFiles = parent.Environment, parent.EnvFiles
	workspace.ExtraHosts = parent.ExtraHosts
	workspace.Secrets, workspace.Configs = parent.Secrets, parent.Configs
	workspace.Volumes = slices.DeleteFunc(parent.Volumes, g.model.SharesStorage)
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
