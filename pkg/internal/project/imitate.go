package project

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

func (m *Model) checkImitated() error {
	name := m.Config.Workspace.Service
	switch _, known := m.project.Services[name]; {
	case name == "":
		return nil
	case !known || name == names.Workspace:
		return fmt.Errorf("%s: workspace.service: %q is no other service; did you mean %q?", config.FileName, name, config.Nearest(name, m.project.ServiceNames()))
	case m.Config.Workspace.Image != "":
		return fmt.Errorf("%s: set either workspace.service or workspace.image", config.FileName)
	}
	return nil
}

// imitate gives the workspace another service's image, environment and storage,
// and none of that service's reach outside the sandbox.
func (g *generator) imitate(workspace *types.ServiceConfig) error {
	copied, err := g.project.WithServicesEnabled()
	if err != nil {
		return err
	}
	twin := copied.Services[g.Config.Workspace.Service]
	g.nameVolumes(&twin)
	g.ownImage(&twin)
	twin.Environment = types.MappingWithEquals{}.OverrideBy(twin.Environment)
	g.environment(&twin)
	g.rewriteURLs(&twin)
	workspace.Image, workspace.Build, workspace.PullPolicy = cmp.Or(g.GitImage, twin.Image), nil, types.PullPolicyNever
	workspace.Environment, workspace.EnvFiles, workspace.ExtraHosts = twin.Environment, twin.EnvFiles, twin.ExtraHosts
	workspace.Secrets, workspace.Configs, workspace.Platform = twin.Secrets, twin.Configs, twin.Platform

	workspace.Volumes = slices.DeleteFunc(twin.Volumes, func(mount types.ServiceVolumeConfig) bool {
		return len(g.sharedStorage(types.ServiceConfig{Volumes: []types.ServiceVolumeConfig{mount}})) > 0
	})
	// What lies in the service's code, such as node_modules, must lie in ours too.
	for _, outer := range slices.Clone(workspace.Volumes) {
		folder, inRepository := g.repositoryPath(outer.Source)
		for _, inner := range slices.Clone(workspace.Volumes) {
			rest, nested := below(outer.Target, inner.Target)
			inner.Target = path.Join(names.CodeDir, folder, rest)
			if inRepository && nested && outer.Type == types.VolumeTypeBind && inner.Type == types.VolumeTypeVolume &&
				!slices.ContainsFunc(workspace.Volumes, func(v types.ServiceVolumeConfig) bool { return v.Target == inner.Target }) {
				workspace.Volumes = append(workspace.Volumes, inner)
			}
		}
	}
	return nil
}

// PackageVolumes returns the volumes inside the workspace's code that an image has
// filled, and that therefore belong to that image's user.
func PackageVolumes(project *types.Project) (volumes []string) {
	for _, mount := range project.Services[names.Workspace].Volumes {
		if mount.Type == types.VolumeTypeVolume && within(names.CodeDir, mount.Target) && !mount.ReadOnly && !slices.Contains(OwnedDirs(project), mount.Target) {
			volumes = append(volumes, project.Volumes[mount.Source].Name)
		}
	}
	return volumes
}

// Advice says what the user could do to work more easily with their stack.
func Advice(m *Model) (lines []string) {
	var binding []string
	for _, name := range m.project.ServiceNames() {
		service := m.project.Services[name]
		if _, fromTemplate := m.options[name]; fromTemplate || service.Build == nil {
			continue
		}
		if slices.ContainsFunc(service.Volumes, func(mount types.ServiceVolumeConfig) bool {
			_, inRepository := m.repositoryPath(mount.Source)
			return inRepository && mount.Type == types.VolumeTypeBind
		}) {
			binding = append(binding, name)
		} else if service.Develop == nil && name != names.Workspace {
			lines = append(lines, fmt.Sprintf("The code of %s is baked into its image; `docker sandbox restart --build` updates it.", name))
		}
	}
	if _, ours := m.options[names.Workspace]; ours && len(binding) == 1 && m.Config.Workspace.Service == "" && m.Config.Workspace.Image == "" {
		lines = append(lines, fmt.Sprintf("To work with the tools and settings of %[1]s, add `workspace: {service: %[1]s}` to %s.", binding[0], config.FileName))
	}
	return lines
}
