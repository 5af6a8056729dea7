package project

import (
	"cmp"
	"path"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

func (g *generator) workspace(service *types.ServiceConfig) {
	if image := g.model.Config.Workspace.Image; image != "" {
		service.Image, service.Build = image, nil
	}
	service.User, service.WorkingDir = g.User.String(), names.CodeDir
	service.Entrypoint, service.Command, service.Init = names.Idle, types.ShellCommand{}, new(true)
	service.HealthCheck = &types.HealthCheckConfig{Disable: true}
	// The code arrives through the workspace, so it cannot wait for those who need it.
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
	service.Volumes = append(service.Volumes, bind(g.model.Worktree, names.CodeDir, false), g.ownVolume(names.HomeVolume, names.HomeDir))
}

// inheritService gives the workspace another service's image, environment and storage,
// and none of that service's reach outside the sandbox.
func (g *generator) inheritService(workspace *types.ServiceConfig) error {
	copied, err := g.model.Project.WithServicesEnabled()
	if err != nil {
		return err
	}
	twin := copied.Services[g.model.Config.Workspace.Service]
	g.nameVolumes(&twin)
	g.ownImage(&twin)
	twin.Environment = types.MappingWithEquals{}.OverrideBy(twin.Environment)
	g.environment(&twin)
	g.rewriteURLs(&twin)
	workspace.Image, workspace.Build, workspace.PullPolicy = cmp.Or(g.GitImage, twin.Image), nil, types.PullPolicyNever
	workspace.Environment, workspace.EnvFiles, workspace.ExtraHosts = twin.Environment, twin.EnvFiles, twin.ExtraHosts
	workspace.Secrets, workspace.Configs, workspace.Platform = twin.Secrets, twin.Configs, twin.Platform

	workspace.Volumes = slices.DeleteFunc(twin.Volumes, g.model.SharesStorage)
	// What lies in the service's code, such as node_modules, must lie in ours too.
	for _, outer := range slices.Clone(workspace.Volumes) {
		folder, inRepository := g.model.RepositoryPath(outer.Source)
		for _, inner := range slices.Clone(workspace.Volumes) {
			rest, nested := fspath.Below(outer.Target, inner.Target)
			inner.Target = path.Join(names.CodeDir, folder, rest)
			if inRepository && nested && outer.Type == types.VolumeTypeBind && inner.Type == types.VolumeTypeVolume &&
				!slices.ContainsFunc(workspace.Volumes, func(v types.ServiceVolumeConfig) bool { return v.Target == inner.Target }) {
				workspace.Volumes = append(workspace.Volumes, inner)
			}
		}
	}
	return nil
}
