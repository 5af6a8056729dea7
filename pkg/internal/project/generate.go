// Package project turns a loaded definition into one sandbox's Compose project, and answers
// questions about the result.
package project

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/address"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/company"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// Placement is all that Generate needs to know about the host and the engine.
type Placement struct {
	Mode           config.Mode
	User           names.User
	DisableSELinux bool // see engine.Access
	Ports          []names.Port
	Subnets        map[string]netip.Prefix                   // by network
	MissingPaths   map[string]definition.MissingPathFallback // from Model.MissingPaths
	ImageVolumes   map[string][]string                       // those that each service's image declares
	// Environment is required, and comes from Model.ResolveEnvironment.
	Environment definition.Environment
	// Included are the main checkout's settings files that the sandbox has copies of, by their paths in the repository.
	Included map[string][]byte
	// Addresses comes from NewBook.
	Addresses address.Book
	// Certificates and Proxy are those of the user's company.
	Certificates company.Certificates
	Proxy        company.Proxy
	// GitImage is the workspace's image with our layers, once that is built.
	GitImage string
	// ImageEnv are that image's variables, and ShellEnv those that its user's shell adds or changes.
	ImageEnv, ShellEnv map[string]string
	// Subpaths means that the engine can mount a folder of a volume.
	Subpaths bool
	// NoStartInterval means that the engine refuses a health check's start_interval.
	NoStartInterval bool
	// Cores is the most that the engine takes as a limit, or 0 if that is not known.
	Cores int

	// The host's files for mount mode.
	GitLink    string   // covers the worktree's .git
	PortDecoy  string   // covers .nrepl-port, which nREPL overwrites and deletes
	ObjectDirs []string // the private repository borrows their objects
	// ModuleLinks cover the .git of the submodules.
	ModuleLinks []ModuleLink
}

// ModuleLink is the host's File that leads from a submodule's Folder to its private GitDir.
type ModuleLink struct{ Folder, File, GitDir string }

// generator edits a copy of the model's project, one step at a time.
type generator struct {
	Placement
	model     *definition.Model
	out       *types.Project
	addresses map[string]string // the new address for each fixed one that has moved
	// besideWorkspace are the services that share the workspace's network.
	besideWorkspace []string
	// ownAddresses are, by service, the published ports at which its own settings name it.
	ownAddresses map[string][]int
}

// resourceName returns the engine's name for one of the sandbox's own volumes or networks.
func (g *generator) resourceName(key string) string { return g.model.Name + "_" + key }

// Generate returns the sandbox's Compose project. It reads no file, and leaves its arguments as they are.
func Generate(model *definition.Model, placement Placement) (*types.Project, error) {
	if placement.Environment == nil {
		return nil, errors.New("generate the project: the environment has not been resolved")
	}
	out, err := model.Project.WithServicesEnabled() // a deep copy
	if err != nil {
		return nil, err
	}
	g := &generator{model: model, Placement: placement, out: out, ownAddresses: map[string][]int{}}
	g.besideWorkspace = g.devContainerNeighbours()
	out.Extensions = nil
	if !model.FirstRelease {
		out.Extensions = types.Extensions{definition.Extension: model.Choices}
	}
	if err := g.renameVolumes(); err != nil {
		return nil, err
	}
	g.moveNetworks()
	g.filesFromBranch()
	for _, name := range out.ServiceNames() {
		service := out.Services[name]
		err := g.adaptService(&service)
		out.Services[name] = service
		if err != nil && model.IsOptional(name) {
			delete(out.Services, name) // what this engine cannot run must not keep the rest from starting
		} else if err != nil {
			return nil, fmt.Errorf("service %q: %w", name, err)
		}
	}
	g.nameBuckets()
	g.moveBesideWorkspace()
	g.resolveHostname()
	if g.model.Contained() {
		if err := g.contain(); err != nil {
			return nil, err
		}
	} else if g.Proxy.IsSet() {
		g.useCompanyProxy()
	}
	g.addForwarders()
	for key, volume := range out.Volumes {
		if !volume.External {
			volume.Labels = volume.Labels.Add(names.LabelID, g.model.ID)
			out.Volumes[key] = volume
		}
	}
	return out.WithoutUnnecessaryResources().WithProfiles(nil)
}

func (g *generator) adaptService(service *types.ServiceConfig) error {
	delete(service.Extensions, definition.Extension)
	service.Labels = service.Labels.Add(names.LabelID, g.model.ID).Add(names.LabelBranch, g.model.Branch)
	g.addEnvironment(service)
	g.redirect(service)
	g.publish(service)
	if image, shared := g.model.SharedImages[service.Name]; shared {
		service.Image = image
		service.Build.Labels = service.Build.Labels.Add(names.LabelGlobal, "true")
	} else if service.Build != nil {
		g.buildFromBranch(service.Build)
	}
	if service.Name == names.Workspace || service.Name == g.repl() {
		service.Environment = g.portVariables().ToMappingWithEquals().OverrideBy(service.Environment)
	}
	options, fromTemplate := g.model.Options[service.Name]
	if service.Name == names.Workspace || fromTemplate && !slices.Contains(g.model.Addons, service.Name) {
		g.joinNetworks(service)
	}
	if options.HostUser {
		service.User = g.User.String()
	}
	if options.AfterAddons {
		for _, addon := range g.model.Addons {
			dependOn(service, addon, types.ServiceConditionHealthy)
		}
	}
	if parent := g.model.Config.Workspace.Service; parent == service.Name {
		// Two containers that fill one new volume at the same moment get in each other's way.
		dependOn(service, names.Workspace, types.ServiceConditionStarted)
	} else if parent != "" && service.Name == names.Workspace {
		if err := g.inheritService(service); err != nil {
			return err
		}
	}
	if service.Name == names.Workspace {
		g.configureWorkspace(service)
	}
	if err := g.mountCode(service); err != nil {
		return err
	}
	g.mountInlineFiles(service)
	g.isolate(service)
	g.limit(service)
	if g.NoStartInterval {
		dropStartInterval(service.HealthCheck)
	}
	service.Develop = nil // we run these rules ourselves, from Model.Watches
	g.followAddresses(service)
	if g.DisableSELinux && slices.ContainsFunc(service.Volumes, isBind) {
		service.SecurityOpt = append(service.SecurityOpt, "label=disable")
	}
	return nil
}

// dependOn makes service wait until other meets the condition.
func dependOn(service *types.ServiceConfig, other, condition string) {
	if service.DependsOn == nil {
		service.DependsOn = types.DependsOnConfig{}
	}
	service.DependsOn[other] = types.ServiceDependency{Condition: condition, Required: true}
}

func (g *generator) addEnvironment(service *types.ServiceConfig) {
	defaults := types.Mapping{"ENVIRON_NAME": "sandbox"}
	if !slices.Contains(g.model.Addons, service.Name) {
		for _, addon := range g.model.Addons {
			maps.Copy(defaults, g.model.Options[addon].Provides)
		}
	}
	// A default under `environment` would override what the service's env_file sets.
	maps.DeleteFunc(defaults, func(name, _ string) bool { return g.Environment[service.Name][name] != nil })
	service.Environment = defaults.ToMappingWithEquals().OverrideBy(service.Environment)
	service.Environment["FEATURE_NAME"] = &g.model.Branch
}

// Plain returns the minimal template's project, for work that needs a workspace's
// image and no sandbox.
func Plain(ctx context.Context, templates string, variables map[string]string) (*types.Project, error) {
	source := definition.Source{
		Root:      templates,
		Templates: templates,
		Config:    config.Config{Template: "minimal", Compose: &config.List{}, Variables: variables},
	}
	model, err := definition.Load(ctx, source, definition.Identity{Name: "docker-sandbox", Worktree: templates})
	if err != nil {
		return nil, err
	}
	environment, err := model.ResolveEnvironment()
	if err != nil {
		return nil, err
	}
	return Generate(model, Placement{Mode: config.Copy, Environment: environment})
}
