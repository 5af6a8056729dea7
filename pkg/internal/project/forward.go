package project

import (
	"fmt"
	"io/fs"
	"slices"

	"github.com/compose-spec/compose-go/v2/template"
	"github.com/compose-spec/compose-go/v2/types"
	"go.yaml.in/yaml/v3"

	templates "github.com/docker-sandbox/docker-sandbox/compose-templates"
)

// AwaitForwarder is a command that returns once a forwarder listens. A health
// check would go on costing a process a second.
var AwaitForwarder = []string{"sh", "-c", "until [ -f /tmp/ready ]; do sleep 0.05; done"}

// Forwarder names the service that relays ports inside another service's network.
func Forwarder(service string) string { return service + "-localhost" }

// relayPort returns the container's port behind one of workspace.ports. The
// engine cannot publish an app that listens on loopback, so a relay is published.
func (m *Model) relayPort(port Port) (int, bool) {
	at := slices.Index(m.Config.Workspace.Ports, uint16(port.Target))
	return 61000 + at, at >= 0 && port.Service == Workspace && port.Protocol == "tcp"
}

// forwardingRules makes localhost inside service mean what it means on the host.
func (g *generator) forwardingRules(service string) (rules []string) {
	var listening []int
	for _, port := range g.Ports {
		if port.Service == service {
			listening = append(listening, port.Target)
		}
		if relay, ok := g.relayPort(port); ok && service == Workspace {
			rules = append(rules, fmt.Sprintf("0.0.0.0,%d,localhost,%d", relay, port.Target))
		}
	}
	for _, port := range g.Ports {
		if _, fromTemplate := g.options[port.Service]; fromTemplate || port.Original == 0 || port.Protocol != "tcp" || port.Service == service {
			continue
		}
		// The sandbox's own port works too, for the URLs that were rewritten to it.
		for _, from := range []int{port.Original, port.Published} {
			if !slices.Contains(listening, from) {
				listening, rules = append(listening, from), append(rules, fmt.Sprintf("%s,%d,%s,%d", Loopback, from, port.Service, port.Target))
			}
		}
	}
	return rules
}

// addForwarders serves the workspace, whose network the agent shares, and the REPL.
func (g *generator) addForwarders() error {
	services := []string{Workspace}
	if at := slices.IndexFunc(g.Ports, func(port Port) bool { return port.NREPL }); at >= 0 {
		services = slices.Compact(append(services, g.Ports[at].Service))
	}
	for _, name := range services {
		rules := g.forwardingRules(name)
		if len(rules) == 0 || g.out.Services[name].NetworkMode != "" {
			continue
		}
		image, script, err := forwarderProgram(g.out.Environment)
		if err != nil {
			return err
		}
		g.out.Services[Forwarder(name)] = types.ServiceConfig{
			Name: Forwarder(name), Image: image, Entrypoint: append([]string{"node", "-e", script}, rules...), User: "65534:65534",
			NetworkMode: types.ServicePrefix + name, StopSignal: "SIGKILL", CapDrop: []string{"ALL"},
			Tmpfs:       types.StringList{"/tmp"}, // so that a restart is not ready at once
			DependsOn:   types.DependsOnConfig{name: {Condition: types.ServiceConditionStarted, Required: true, Restart: true}},
			HealthCheck: &types.HealthCheckConfig{Disable: true},
			Labels:      types.Labels{LabelID: g.ID, LabelBranch: g.Branch},
		}
	}
	return nil
}

func forwarderProgram(variables types.Mapping) (image, script string, err error) {
	source, err := fs.ReadFile(templates.FS, "forward/forward.js")
	if err != nil {
		return "", "", err
	}
	content, err := fs.ReadFile(templates.FS, "forward/service.yaml")
	if err != nil {
		return "", "", err
	}
	var service struct{ Image string }
	if err := yaml.Unmarshal(content, &service); err != nil {
		return "", "", err
	}
	image, err = template.Substitute(service.Image, variables.Resolve)
	return image, string(source), err
}
