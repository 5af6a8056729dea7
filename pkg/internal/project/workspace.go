package project

import (
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

func (g *generator) workspace(service *types.ServiceConfig) {
	if image := g.Config.Workspace.Image; image != "" {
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
	})).OverrideBy(types.NewMappingWithEquals(g.Config.Env))

	service.Volumes = slices.DeleteFunc(service.Volumes, func(volume types.ServiceVolumeConfig) bool {
		return volume.Target == names.CodeDir || volume.Target == names.HomeDir
	})
	service.Volumes = append(service.Volumes, bind(g.Worktree, names.CodeDir, false), g.ownVolume(names.HomeVolume, names.HomeDir))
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
