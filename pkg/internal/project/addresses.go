package project

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/address"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// NewBook returns where the addresses of the user's own stack lead in a sandbox. It uses the placement's
// Ports, Environment and Included.
func NewBook(m *definition.Model, placement Placement) address.Book {
	book := address.Book{Keep: m.Config.Network.Keep}
	if m.Choices.Hostname != "" {
		book.Site = m.Choices.Hostname + ".localhost"
	}
	// Where two services publish one port, the one that runs gets its addresses.
	for _, optional := range []bool{false, true} {
		for _, port := range placement.Ports {
			if port.Protocol == "tcp" && port.Optional == optional {
				book.Routes = append(book.Routes, routesOf(m, port)...)
			}
		}
	}
	texts := slices.Clone([]string(m.Config.Env))
	for _, name := range m.Project.ServiceNames() {
		service := m.Project.Services[name]
		for _, setting := range settingsOf(service, placement.Environment[name]) {
			texts = append(texts, setting.value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(placement.Included)) {
		texts = append(texts, string(placement.Included[name]))
	}
	book.Learn(texts)
	return book
}

// routesOf returns one route for each of the host's ports on which the user's own stack publishes a port.
func routesOf(m *definition.Model, port names.Port) []address.Route {
	route := address.Route{Original: port.Original, Service: port.Service, Target: port.Target, Published: port.Published}
	if !port.NREPL && !slices.Contains(m.Addons, port.Service) {
		route.Scheme = address.UsualScheme(port.Target)
	}
	if m.DevContainer != nil && slices.Contains(m.DevContainer.HTTPS, port.Original) {
		route.Scheme = "https"
	}
	routes := []address.Route{route}
	for _, config := range m.Project.Services[port.Service].Ports {
		route.Original, _ = strconv.Atoi(config.Published)
		isAnother := definition.PortOf(port.Service, config).Same(port) && route.Original != 0 && !slices.Contains(routes, route)
		if isAnother && !port.NREPL && !m.FirstRelease {
			routes = append(routes, route)
		}
	}
	return routes
}

// setting is a text of a service that may hold an address.
type setting struct {
	variable string // "" for a command
	value    string
}

func (s setting) String() string { return cmp.Or(s.variable, "command") }

// settingsOf returns a service's variables, build arguments and commands. environment includes its env files.
func settingsOf(service types.ServiceConfig, environment types.MappingWithEquals) (settings []setting) {
	all := types.MappingWithEquals{}.OverrideBy(environment).OverrideBy(service.Environment).ToMapping()
	if service.Build != nil {
		all.Merge(service.Build.Args.ToMapping())
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		settings = append(settings, setting{variable: name, value: all[name]})
	}
	return append(settings, setting{value: strings.Join(slices.Concat(service.Entrypoint, service.Command), " ")})
}

// redirect leads the addresses in a service's settings to this sandbox.
func (g *generator) redirect(service *types.ServiceConfig) {
	if g.model.FromTemplate(service.Name) && (g.model.FirstRelease || slices.Contains(g.model.Addons, service.Name)) {
		return
	}
	service.Environment.OverrideBy(g.redirectValues(service.Name, g.Environment[service.Name]))
	if _, isShared := g.model.SharedImages[service.Name]; service.Build != nil && !isShared {
		service.Build.Args.OverrideBy(g.redirectValues(service.Name, service.Build.Args))
	}
	if g.model.FirstRelease {
		return
	}
	for _, words := range []*types.ShellCommand{&service.Entrypoint, &service.Command} {
		rewritten, used := g.Addresses.RewriteCommand(*words)
		*words = rewritten
		g.noteOwnAddresses(service.Name, used)
	}
	g.allowForIncludedFiles(service)
}

// redirectValues returns those of a service's values that change.
func (g *generator) redirectValues(service string, values types.MappingWithEquals) types.MappingWithEquals {
	changed := types.MappingWithEquals{}
	for name, value := range values.ToMapping() {
		rewritten, used := g.Addresses.Rewrite(name, value, address.Container)
		if g.model.FirstRelease && !slices.Contains(g.Addresses.Keep, name) {
			rewritten, used = g.rewriteAsFirstRelease(value), nil
		}
		g.noteOwnAddresses(service, used)
		if rewritten != value {
			changed[name] = &rewritten
		}
	}
	return changed
}

// noteOwnAddresses records which of the routes that a service is given lead back into its own network.
func (g *generator) noteOwnAddresses(service string, routes []address.Route) {
	owner := g.networkOwner(service)
	for _, route := range routes {
		if g.networkOwner(route.Service) == owner {
			g.ownAddresses[owner] = append(g.ownAddresses[owner], route.Published)
		}
	}
}

// allowForIncludedFiles is for a service that may read our rewritten copies, since it mounts them.
func (g *generator) allowForIncludedFiles(service *types.ServiceConfig) {
	environment := g.Environment[service.Name]
	for name, content := range g.Included {
		if !g.mountsFile(service, name) {
			continue
		}
		for _, port := range g.Addresses.PortsInFile(content) {
			if route, ours := g.Addresses.Route(port); ours {
				g.noteOwnAddresses(service.Name, []address.Route{route})
			}
		}
		// A service that sets only the host of a pair, as DB_HOST=db, still needs the port that the file had.
		for _, pair := range address.Pairs(content) {
			_, ours := g.Addresses.Route(pair.Port)
			if host := environment[pair.HostName]; ours && host != nil && !address.IsLocal(*host) && environment[pair.PortName] == nil {
				service.Environment[pair.PortName] = new(strconv.Itoa(pair.Port))
			}
		}
	}
}

func (g *generator) mountsFile(service *types.ServiceConfig, name string) bool {
	return slices.ContainsFunc(service.Volumes, func(mount types.ServiceVolumeConfig) bool {
		folder, isCode := g.codeFolder(mount)
		return isCode && fspath.Within(folder, name)
	})
}

// portVariables returns the host's ports by the names that Compose files can use. The nREPL's
// is left out, so that --port does not recreate the workspace.
func (g *generator) portVariables() types.Mapping {
	variables := types.Mapping{}
	for _, port := range g.Ports {
		if !port.NREPL && !g.model.FirstRelease {
			variables[port.Variable()] = strconv.Itoa(port.Published)
		}
	}
	return variables
}

// configuredEnvironment returns the variables under `env`, with their addresses redirected.
func (g *generator) configuredEnvironment() types.MappingWithEquals {
	variables := types.NewMappingWithEquals(g.model.Config.Env)
	if g.model.FirstRelease {
		return variables
	}
	variables.OverrideBy(g.redirectValues(names.Workspace, variables))
	for name, value := range variables.ToMapping() {
		for variable, port := range g.portVariables() {
			value = strings.ReplaceAll(value, "${"+variable+"}", port)
		}
		variables[name] = &value
	}
	return variables
}

// resolveHostname makes the sandbox's name mean the container itself, as localhost does. Few programs know that by themselves.
func (g *generator) resolveHostname() {
	for name, service := range g.out.Services {
		if g.Addresses.HasOwnName() && (service.NetworkMode == "" || service.NetworkMode == "host") {
			service.ExtraHosts = definition.Union(service.ExtraHosts, types.HostsList{g.Addresses.Site: {names.Loopback}})
			g.out.Services[name] = service
		}
	}
}

// HostVariables returns, for tools on the host, each variable of the user's files whose address now leads to the sandbox.
// envFiles are the contents of those that Compose reads. They come first, as a tool on the host would read the same.
func HostVariables(m *definition.Model, placement Placement, envFiles [][]byte) map[string]string {
	variables := types.Mapping{}
	book := placement.Addresses
	for _, content := range slices.Backward(envFiles) {
		variables.Merge(book.Variables(content, address.HostTool))
	}
	if content, included := placement.Included[path.Join(m.Choices.Folder, ".env")]; included {
		variables.Merge(book.Variables(content, address.HostTool))
	}
	given := []types.MappingWithEquals{types.NewMappingWithEquals(m.Config.Env)}
	for _, name := range m.Project.ServiceNames() {
		given = append(given, placement.Environment[name])
	}
	for _, values := range given {
		for name, value := range values.ToMapping() {
			if rewritten, _ := book.Rewrite(name, value, address.HostTool); rewritten != value && !strings.Contains(value, "host.docker.internal") {
				variables.Merge(types.Mapping{name: rewritten})
			}
		}
	}
	return variables
}

// LeadsToOwnStack returns those of ports that the user's own stack has and the sandbox does not, sorted.
func LeadsToOwnStack(m *definition.Model, book address.Book, ports []int) []int {
	ports = slices.DeleteFunc(slices.Clone(ports), func(port int) bool {
		route, routed := book.Route(port)
		return routed && route.Published == port || !routed && !slices.Contains(m.OwnPorts, port)
	})
	return slices.Compact(slices.Sorted(slices.Values(ports)))
}

// Unredirected returns the ports of the user's own stack that a generated project's settings still name, by setting.
func Unredirected(m *definition.Model, placement Placement, generated *types.Project) map[string][]int {
	left := map[string][]int{}
	note := func(what, variable, value string) {
		if ports := LeadsToOwnStack(m, placement.Addresses, placement.Addresses.Ports(variable, value)); len(ports) > 0 {
			left[what] = ports
		}
	}
	for name, service := range generated.Services {
		if _, isDefined := m.Project.Services[name]; !isDefined {
			continue
		}
		for _, setting := range settingsOf(service, placement.Environment[name]) {
			note(name+" "+setting.String(), setting.variable, setting.value)
		}
	}
	for name, config := range generated.Configs {
		note("the config "+name, "", config.Content)
	}
	return left
}
