// Package definition finds and loads what a sandbox is made from: a template, and the Compose
// files that sandbox.yaml names or that the repository has.
package definition

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/toolchain"
)

// Source says where to read a definition.
type Source struct {
	Root      string // the main checkout
	Config    config.Config
	Templates string // from TemplatesDir
	// Snapshot, if set, is a folder with a copy of the definition to read instead.
	Snapshot string

	Choices Choices
	// FirstRelease marks a sandbox that the first release made. It has no Choices, and keeps the project that it had.
	FirstRelease bool
	// Needs fit a built-in template to the branch.
	Needs toolchain.Needs
	// MayReachHost reports whether the user has allowed a service these ways to the host. nil allows none.
	// It is asked only about what a sandbox can do without.
	MayReachHost func(service string, ways []string) bool
}

// TemplateName returns the template that the source chooses.
func (s Source) TemplateName() string {
	if s.FirstRelease {
		return cmp.Or(s.Config.Template, toolchain.DetectAsFirstRelease(os.DirFS(s.Root)))
	}
	return cmp.Or(s.Config.Template, s.Choices.Template, toolchain.Detect(os.DirFS(s.Root), s.Choices.Folder))
}

// Identity is what sets one sandbox apart, and what Compose files can refer to.
type Identity struct {
	ID        string
	Name      string
	Branch    string
	Worktree  string
	NREPLPort int
	Allocated []names.Port // so far
}

// Model is a loaded definition. Its users only read it.
type Model struct {
	Source
	Identity
	Template string
	Adopted  []string // the user's Compose files
	// Project holds the template's services and the user's, before any change for the sandbox.
	Project *types.Project
	// Options has an entry for each service that comes from the template or an add-on.
	Options map[string]ServiceOptions
	Addons  []string // each is also the name of its service
	// SharedImages holds, by service, the tags of the builds that all sandboxes share.
	SharedImages map[string]string

	// DevContainer is nil unless one defines the workspace.
	DevContainer *DevContainer
	// EnvFiles give values to the ${...} of the user's Compose files.
	EnvFiles []string
	// OwnPorts are the host's TCP ports that the user's own stack publishes, those of excluded services too.
	OwnPorts []int
	// Notices name what the definition asks for and the sandbox leaves out.
	Notices []string

	portVariables types.Mapping // those that the files use
}

// Extension is the key under which templates give us instructions.
const Extension = "x-sandbox"

// ServiceOptions is what a template says about a service under Extension.
type ServiceOptions struct {
	Provides    map[string]string `mapstructure:"provides"`     // an add-on's addresses, for the other services
	AfterAddons bool              `mapstructure:"after_addons"` // start once the add-ons are healthy
	HostUser    bool              `mapstructure:"host_user"`    // run as the host's user
}

// Environment holds each service's variables, those of its env files included.
type Environment map[string]types.MappingWithEquals

// ResolveEnvironment reads the services' env files. One of them may lie in the
// worktree, so the result is not kept: it can change when the worktree is made.
func (m *Model) ResolveEnvironment() (Environment, error) {
	resolved, err := m.Project.WithServicesTransform(func(name string, service types.ServiceConfig) (types.ServiceConfig, error) {
		for i, file := range service.EnvFiles {
			// Compose misses such a file only when the service is to run.
			service.EnvFiles[i].Required = file.Required && !m.IsOptional(name)
			if advice := m.exampleAdvice(m.OriginalPath(file.Path)); service.EnvFiles[i].Required && advice != "" {
				return service, fmt.Errorf("an env file of service %q does not exist; %s. If that stack is not for development, "+
					"set `compose: []` in %s", name, advice, config.FileName)
			}
		}
		return service, nil
	})
	if err == nil {
		resolved, err = resolved.WithServicesEnvironmentResolved(true)
	}
	if err != nil {
		return nil, err
	}
	environment := Environment{}
	for name, service := range resolved.Services {
		environment[name] = service.Environment
	}
	return environment, nil
}

// FromTemplate reports whether a service is the template's or an add-on's, and not the user's.
func (m *Model) FromTemplate(service string) bool {
	_, ok := m.Options[service]
	return ok
}

// WantedPorts returns the ports that the model publishes, each at its first choice.
func (m *Model) WantedPorts() []names.Port {
	ports := []names.Port{}
	add := func(port names.Port) {
		if !slices.ContainsFunc(ports, port.Same) {
			ports = append(ports, port)
		}
	}
	for _, name := range m.Project.ServiceNames() {
		service := m.Project.Services[name]
		if service.GetScale() > 1 {
			continue
		}
		for _, config := range service.Ports {
			port := PortOf(name, config)
			port.Optional = m.IsOptional(name)
			port.NREPL = config.Published == strconv.Itoa(m.NREPLPort)
			if port.NREPL {
				port.Published = m.NREPLPort
			} else {
				port.Published = port.Choice(m.Branch, 0)
				port.Original, _ = strconv.Atoi(config.Published)
			}
			add(port)
		}
	}
	for _, target := range m.Config.Workspace.Ports {
		port := names.Port{Service: names.Workspace, Target: int(target), Protocol: "tcp", Original: int(target)}
		port.Published = port.Choice(m.Branch, 0)
		add(port)
	}
	for i, port := range ports {
		if at := slices.IndexFunc(ports[:i], port.IsTwin); at >= 0 {
			ports[i].Published = ports[at].Published
		}
	}
	return ports
}

// PortOf identifies one of a service's ports. It leaves the host's side unset.
func PortOf(service string, config types.ServicePortConfig) names.Port {
	return names.Port{Service: service, Target: int(config.Target), Protocol: cmp.Or(config.Protocol, "tcp")}
}

// UsesPortVariables reports whether the model must be loaded again when a port moves.
func (m *Model) UsesPortVariables() bool { return len(m.portVariables) > 0 }

// EgressNetwork holds only the gateway, and is the one with a route out.
const EgressNetwork = "sandbox-egress"

// Contained reports whether network.allow restricts what the sandbox can connect to.
func (m *Model) Contained() bool { return m.Config.Network.Allow != nil }

// Networks returns the keys of the networks that each sandbox has its own copy of.
func (m *Model) Networks() []string {
	if m.Contained() {
		return append(m.OwnNetworks(), EgressNetwork)
	}
	return m.OwnNetworks()
}

// OwnNetworks returns those of Networks that the definition declares: all but EgressNetwork.
func (m *Model) OwnNetworks() []string {
	keys := slices.Sorted(maps.Keys(m.Project.Networks))
	return slices.DeleteFunc(keys, func(key string) bool { return !IsOwnNetwork(m.Project.Networks[key]) })
}

// IsOwnNetwork reports whether each sandbox can have its own copy of a network.
func IsOwnNetwork(network types.NetworkConfig) bool {
	return !bool(network.External) && (network.Driver == "" || network.Driver == "bridge")
}

const (
	nodeVariable     = "SANDBOX_NODE_IMAGE"
	defaultNodeImage = "node:22.22.0-bookworm-slim"
)

// ToolImage returns the image for our own helper containers. Nothing from the branch is built into it.
func (m *Model) ToolImage() string {
	return cmp.Or(m.Project.Environment[nodeVariable], defaultNodeImage)
}

// Advice says what the user could do to work more easily with their stack.
func (m *Model) Advice() (lines []string) {
	if len(m.Adopted) == 0 {
		return m.Notices
	}
	var withCode []string
	for _, name := range m.Project.ServiceNames() {
		service := m.Project.Services[name]
		if m.runsPublishedApp(service) {
			lines = append(lines, fmt.Sprintf("%s runs the published image %s, and not this branch's code. "+
				"To run the app in the workspace instead, add `exclude: [%[1]s]` and its port under `workspace.ports` to %[3]s.",
				name, service.Image, config.FileName))
		}
		if m.FromTemplate(name) || m.IsOptional(name) || service.Build == nil {
			continue
		}
		if slices.ContainsFunc(service.Volumes, m.bindsRepository) {
			withCode = append(withCode, name)
		} else if service.Develop == nil && name != names.Workspace {
			lines = append(lines, fmt.Sprintf(
				"The code of %s is baked into its image; `docker sandbox restart --build` updates it.", name))
		}
	}
	workspace := m.Config.Workspace
	if m.FromTemplate(names.Workspace) && len(withCode) == 1 && workspace.Service == "" && workspace.Image == "" && m.DevContainer == nil {
		lines = append(lines, fmt.Sprintf(
			"To work with the tools and settings of %[1]s, add `workspace: {service: %[1]s}` to %s.",
			withCode[0], config.FileName))
	}
	return append(lines, m.Notices...)
}

// runsPublishedApp recognises a service of a stack that is for deploying the repository's app.
func (m *Model) runsPublishedApp(service types.ServiceConfig) bool {
	image, _, _ := strings.Cut(path.Base(service.Image), ":")
	isBuilt := slices.ContainsFunc(m.Project.ServiceNames(), func(name string) bool {
		return m.Project.Services[name].Build != nil && m.Project.Services[name].Image == service.Image
	})
	return strings.EqualFold(image, filepath.Base(m.Root)) && !isBuilt && !m.FromTemplate(service.Name) && !m.IsOptional(service.Name) &&
		!slices.ContainsFunc(service.Volumes, m.bindsRepository)
}

func (m *Model) bindsRepository(mount types.ServiceVolumeConfig) bool {
	_, inRepository := m.RepositoryPath(mount.Source)
	return inRepository && mount.Type == types.VolumeTypeBind
}

// NeedsUserLayer reports whether the workspace's image was made for another user, and perhaps without git.
func (m *Model) NeedsUserLayer() bool {
	return m.DevContainer != nil || m.Config.Workspace.Service != ""
}

// AnonymousVolumes returns, by service, the keys that the volumes get which its file leaves without a name.
func (m *Model) AnonymousVolumes() map[string][]string {
	volumes := map[string][]string{}
	for name, service := range m.Project.Services {
		for _, mount := range service.Volumes {
			if mount.Type == types.VolumeTypeVolume && mount.Source == "" && service.GetScale() <= 1 {
				volumes[name] = append(volumes[name], names.VolumeKey(name, mount.Target))
			}
		}
	}
	return volumes
}
