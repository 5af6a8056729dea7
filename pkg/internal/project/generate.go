package project

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// Placement is all that Generate needs to know about the host and the engine.
type Placement struct {
	Mode           config.Mode
	User           names.User
	DisableSELinux bool // see Access
	Ports          []names.Port
	Subnets        map[string]netip.Prefix // by network
	Absent         map[string]Absence      // from Model.Absences
	ImageVolumes   map[string][]string     // those that each service's image declares
	// GitImage is the image of workspace.service with git added, once that is built.
	GitImage string
	// Subpaths means that the engine can mount a folder of a volume.
	Subpaths bool
	// NoStartInterval means that the engine refuses a health check's start_interval.
	NoStartInterval bool
	// Cores is the most that the engine takes as a limit, or 0 if that is not known.
	Cores int

	// The host's files for mount mode.
	GitLink    string   // covers the worktree's .git
	PortDecoy  string   // covers .nrepl-port, which nREPL overwrites and deletes
	ObjectDirs []string // lent to the private repository
}

type generator struct {
	*Model
	Placement
	out       *types.Project
	resolved  *types.Project
	addresses map[string]string // where fixed ones have moved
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
	g.networks()
	g.filesFromBranch()
	// Variables that a service's env_file sets are not ours to give defaults for.
	if g.resolved, err = out.WithServicesEnvironmentResolved(true); err != nil {
		return nil, err
	}
	for _, name := range out.ServiceNames() {
		service := out.Services[name]
		if err := g.service(&service); err != nil {
			return nil, fmt.Errorf("service %q: %w", name, err)
		}
		out.Services[name] = service
	}
	if g.contained() {
		if err := g.contain(); err != nil {
			return nil, err
		}
	}
	g.addForwarders()
	for key, volume := range out.Volumes {
		if !volume.External {
			volume.Labels = volume.Labels.Add(names.LabelID, g.ID)
			out.Volumes[key] = volume
		}
	}
	return out.WithoutUnnecessaryResources(), nil
}

func (g *generator) service(service *types.ServiceConfig) error {
	delete(service.Extensions, extension)
	service.Labels = service.Labels.Add(names.LabelID, g.ID).Add(names.LabelBranch, g.Branch)
	g.environment(service)
	g.rewriteURLs(service)
	g.publish(service)
	if image, shared := g.images[service.Name]; shared {
		service.Image = image
		service.Build.Labels = service.Build.Labels.Add(names.LabelGlobal, "true")
	} else if service.Build != nil {
		g.buildFromBranch(service.Build)
	}
	options, fromTemplate := g.options[service.Name]
	if service.Name == names.Workspace || fromTemplate && !slices.Contains(g.addons, service.Name) {
		g.joinNetworks(service)
	}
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
	if like := g.Config.Workspace.Service; like == service.Name {
		// Two containers that fill one new volume at the same moment get in each other's way.
		service.DependsOn = union(service.DependsOn, types.DependsOnConfig{names.Workspace: {Condition: types.ServiceConditionStarted, Required: true}})
	} else if like != "" && service.Name == names.Workspace {
		if err := g.imitate(service); err != nil {
			return err
		}
	}
	if service.Name == names.Workspace {
		g.workspace(service)
	}
	if err := g.mountCode(service); err != nil {
		return err
	}
	g.isolate(service)
	g.limit(service)
	if g.NoStartInterval {
		dropStartInterval(service.HealthCheck)
	}
	service.Develop = nil // we watch, from Model.Watches
	g.followAddresses(service)
	if g.DisableSELinux && slices.ContainsFunc(service.Volumes, func(v types.ServiceVolumeConfig) bool { return v.Type == types.VolumeTypeBind }) {
		service.SecurityOpt = append(service.SecurityOpt, "label=disable")
	}
	return nil
}

func (g *generator) environment(service *types.ServiceConfig) {
	defaults := types.Mapping{"ENVIRON_NAME": "sandbox"}
	if !slices.Contains(g.addons, service.Name) {
		for _, addon := range g.addons {
			maps.Copy(defaults, g.options[addon].Provides)
		}
	}
	maps.DeleteFunc(defaults, func(name, _ string) bool { return g.resolved.Services[service.Name].Environment[name] != nil })
	service.Environment = defaults.ToMappingWithEquals().OverrideBy(service.Environment)
	service.Environment["FEATURE_NAME"] = &g.Branch
}
