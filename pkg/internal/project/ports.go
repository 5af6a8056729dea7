package project

import (
	_ "embed"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// publish replaces a service's ports with the sandbox's own, on loopback only.
func (g *generator) publish(service *types.ServiceConfig) {
	if service.GetScale() > 1 { // replicas cannot share a port, so the engine picks theirs
		for i := range service.Ports {
			service.Ports[i].HostIP, service.Ports[i].Published = names.Loopback, ""
		}
		return
	}
	service.Ports = nil
	for _, port := range g.Ports {
		if port.Service != service.Name {
			continue
		}
		if relay, ok := g.relayPort(port); ok {
			port.Target = relay
		}
		service.Ports = append(service.Ports, types.ServicePortConfig{
			Mode:      "ingress",
			HostIP:    names.Loopback,
			Target:    uint32(port.Target),
			Published: strconv.Itoa(port.Published),
			Protocol:  port.Protocol,
		})
	}
}

var localURL = regexp.MustCompile(`\b((?:https?|wss?)://(?:localhost|127\.0\.0\.1):)(\d+)\b`)

// rewriteURLs returns the values that hold a localhost URL of a port that has moved, with
// the sandbox's own port in its place. A browser on the host may be given such a URL.
func rewriteURLs(values types.MappingWithEquals, ports []names.Port) types.MappingWithEquals {
	rewrite := func(url string) string {
		parts := localURL.FindStringSubmatch(url)
		for _, port := range ports {
			if port.Protocol == "tcp" && strconv.Itoa(port.Original) == parts[2] {
				return parts[1] + strconv.Itoa(port.Published)
			}
		}
		return url
	}
	changed := types.MappingWithEquals{}
	for name, value := range values {
		if value == nil {
			continue
		}
		if rewritten := localURL.ReplaceAllStringFunc(*value, rewrite); rewritten != *value {
			changed[name] = &rewritten
		}
	}
	return changed
}

func (g *generator) rewriteURLs(service *types.ServiceConfig) {
	if g.model.FromTemplate(service.Name) {
		return
	}
	service.Environment.OverrideBy(rewriteURLs(g.Environment[service.Name], g.Ports))
	if service.Build != nil {
		service.Build.Args.OverrideBy(rewriteURLs(service.Build.Args, g.Ports))
	}
}

// rewrittenVariables names a service's variables and build arguments whose URLs
// change. Their values, which may hold passwords, are not for showing.
func rewrittenVariables(service types.ServiceConfig, ports []names.Port) []string {
	changed := rewriteURLs(service.Environment, ports)
	if service.Build != nil {
		changed.OverrideBy(rewriteURLs(service.Build.Args, ports))
	}
	return slices.Sorted(maps.Keys(changed))
}

//go:embed forward.js
var forwardScript string

// AwaitForwarder is a command that returns once a forwarder listens. A health
// check would instead start a process every second for as long as the sandbox runs.
var AwaitForwarder = []string{"sh", "-c", "until [ -f /tmp/ready ]; do sleep 0.05; done"}

// Forwarder names the service that relays ports inside another service's network.
func Forwarder(service string) string { return service + "-localhost" }

// relayPort returns the container's port behind one of workspace.ports. The
// engine cannot publish an app that listens on loopback, so a relay is published.
func (g *generator) relayPort(port names.Port) (int, bool) {
	at := slices.Index(g.model.Config.Workspace.Ports, uint16(port.Target))
	return 61000 + at, at >= 0 && port.Service == names.Workspace && port.Protocol == "tcp"
}

// forwardingRules returns the arguments of forward.js that make a port of localhost
// lead, inside service, to the same service as it does on the host.
func (g *generator) forwardingRules(service string) (rules []string) {
	var listening []int
	for _, port := range g.Ports {
		if port.Service == service {
			listening = append(listening, port.Target)
		}
		if relay, ok := g.relayPort(port); ok && service == names.Workspace {
			rules = append(rules, fmt.Sprintf("0.0.0.0,%d,localhost,%d", relay, port.Target))
		}
	}
	for _, port := range g.Ports {
		ofOtherUserService := port.Service != service && !g.model.FromTemplate(port.Service)
		if !ofOtherUserService || port.Original == 0 || port.Protocol != "tcp" {
			continue
		}
		// The sandbox's own port works too, for the URLs that were rewritten to it.
		for _, from := range []int{port.Original, port.Published} {
			if !slices.Contains(listening, from) {
				listening = append(listening, from)
				rules = append(rules, fmt.Sprintf("%s,%d,%s,%d", names.Loopback, from, port.Service, port.Target))
			}
		}
	}
	return rules
}

// addForwarders adds one for the workspace, whose network the agent shares, and one for the REPL.
func (g *generator) addForwarders() {
	services := []string{names.Workspace}
	if at := slices.IndexFunc(g.Ports, func(port names.Port) bool { return port.NREPL }); at >= 0 {
		services = slices.Compact(append(services, g.Ports[at].Service))
	}
	for _, name := range services {
		rules := g.forwardingRules(name)
		if len(rules) == 0 || g.out.Services[name].NetworkMode != "" {
			continue
		}
		dependency := types.ServiceDependency{Condition: types.ServiceConditionStarted, Required: true, Restart: true}
		g.out.Services[Forwarder(name)] = types.ServiceConfig{
			Name:        Forwarder(name),
			Image:       g.model.ToolImage(),
			Entrypoint:  append([]string{"node", "-e", forwardScript}, rules...),
			User:        "65534:65534",
			NetworkMode: types.ServicePrefix + name,
			StopSignal:  "SIGKILL",
			CapDrop:     []string{"ALL"},
			SecurityOpt: []string{noNewPrivileges},
			Tmpfs:       types.StringList{"/tmp"}, // so that a restart forgets /tmp/ready
			DependsOn:   types.DependsOnConfig{name: dependency},
			HealthCheck: &types.HealthCheckConfig{Disable: true},
			Labels:      types.Labels{names.LabelID: g.model.ID, names.LabelBranch: g.model.Branch},
		}
	}
}
