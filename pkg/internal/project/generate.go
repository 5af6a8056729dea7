package project

import (
	"fmt"
	"maps"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

// Placement is all that Generate needs to know about the host and the engine.
type Placement struct {
	Mode  config.Mode
	User  User
	Ports []Port
	// Subpaths means that the engine can mount a folder of a volume.
	Subpaths bool

	// The host's files for mount mode.
	GitLink    string   // covers the worktree's .git
	PortDecoy  string   // covers .nrepl-port, which nREPL overwrites and deletes
	ObjectDirs []string // lent to the private repository
}

// User is who the workspace runs as.
type User struct{ UID, GID int }

func (u User) String() string { return fmt.Sprintf("%d:%d", u.UID, u.GID) }

type generator struct {
	*Model
	Placement
	out *types.Project
}

// Generate returns the sandbox's Compose project.
func Generate(model *Model, placement Placement) (*types.Project, error) {
	out, err := model.project.WithServicesEnabled() // a deep copy
	if err != nil {
		return nil, err
	}
	g := &generator{Model: model, Placement: placement, out: out}
	out.Extensions = nil
	if err := g.volumes(); err != nil {
		return nil, err
	}
	for _, name := range out.ServiceNames() {
		service := out.Services[name]
		if err := g.service(&service); err != nil {
			return nil, fmt.Errorf("service %q: %w", name, err)
		}
		out.Services[name] = service
	}
	return out, nil
}

func (g *generator) service(service *types.ServiceConfig) error {
	delete(service.Extensions, extension)
	service.Labels = service.Labels.Add(LabelID, g.ID).Add(LabelBranch, g.Branch)
	g.environment(service)
	g.publish(service)
	if image, shared := g.images[service.Name]; shared {
		service.Image = image
		service.Build.Labels = service.Build.Labels.Add(LabelShared, "true")
	}
	options := g.options[service.Name]
	if options.HostUser {
		service.User = g.User.String()
	}
	if options.AfterAddons {
		if service.DependsOn == nil {
			service.DependsOn = types.DependsOnConfig{}
		}
		for _, addon := range g.addons {
			service.DependsOn[addon] = types.ServiceDependency{Condition: types.ServiceConditionHealthy, Required: true}
		}
	}
	if service.Name == Workspace {
		g.workspace(service)
	}
	return g.mountCode(service)
}

func (g *generator) environment(service *types.ServiceConfig) {
	defaults := types.Mapping{"ENVIRON_NAME": "sandbox"}
	if !slices.Contains(g.addons, service.Name) {
		for _, addon := range g.addons {
			maps.Copy(defaults, g.options[addon].Provides)
		}
	}
	service.Environment = defaults.ToMappingWithEquals().OverrideBy(service.Environment)
	service.Environment["FEATURE_NAME"] = &g.Branch
}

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
			g.out.Volumes[name] = types.VolumeConfig{Name: SharedName(fmt.Sprintf("%s-%d", name, g.User.UID)), External: true}
		}
	}
	return nil
}

// SharedVolumes returns the names of the project's volumes that outlive it.
func SharedVolumes(project *types.Project) []string {
	var names []string
	for _, volume := range project.Volumes {
		if bool(volume.External) && isShared(volume.Name) {
			names = append(names, volume.Name)
		}
	}
	return names
}

// ownVolume declares a volume of the project and returns a mount of it.
func (g *generator) ownVolume(name, target string) types.ServiceVolumeConfig {
	g.out.Volumes[name] = types.VolumeConfig{Name: g.Name + "_" + name}
	// Without nocopy, the engine would give an empty volume the image's owner again.
	return types.ServiceVolumeConfig{Type: types.VolumeTypeVolume, Source: name, Target: target, Volume: &types.ServiceVolumeVolume{NoCopy: true}}
}
