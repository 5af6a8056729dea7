package project

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

//go:embed forward.js
var forwardScript string

// AwaitForwarder is a command that returns once a forwarder listens. A health
// check would go on costing a process a second.
var AwaitForwarder = []string{"sh", "-c", "until [ -f /tmp/ready ]; do sleep 0.05; done"}

// Forwarder names the service that relays ports inside another service's network.
func Forwarder(service string) string { return service + "-localhost" }

// relayPort returns the container's port behind one of workspace.ports. The
// engine cannot publish an app that listens on loopback, so a relay is published.
func (m *Model) relayPort(port names.Port) (int, bool) {
	at := slices.Index(m.Config.Workspace.Ports, uint16(port.Target))
	return 61000 + at, at >= 0 && port.Service == names.Workspace && port.Protocol == "tcp"
}

// forwardingRules makes localhost inside service mean what it means on the host.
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
		if _, fromTemplate := g.options[port.Service]; fromTemplate || port.Original == 0 || port.Protocol != "tcp" || port.Service == service {
			continue
		}
		// The sandbox's own port works too, for the URLs that were rewritten to it.
		for _, from := range []int{port.Original, port.Published} {
			if !slices.Contains(listening, from) {
				listening, rules = append(listening, from), append(rules, fmt.Sprintf("%s,%d,%s,%d", names.Loopback, from, port.Service, port.Target))
			}
		}
	}
	return rules
}

// addForwarders serves the workspace, whose network the agent shares, and the REPL.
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
		g.out.Services[Forwarder(name)] = types.ServiceConfig{
			Name: Forwarder(name), Image: g.ToolImage(), Entrypoint: append([]string{"node", "-e", forwardScript}, rules...), User: "65534:65534",
			NetworkMode: types.ServicePrefix + name, StopSignal: "SIGKILL", CapDrop: []string{"ALL"}, SecurityOpt: []string{noNewPrivileges},
			Tmpfs:       types.StringList{"/tmp"}, // so that a restart is not ready at once
			DependsOn:   types.DependsOnConfig{name: {Condition: types.ServiceConditionStarted, Required: true, Restart: true}},
			HealthCheck: &types.HealthCheckConfig{Disable: true},
			Labels:      types.Labels{names.LabelID: g.ID, names.LabelBranch: g.Branch},
		}
	}
}

// ToolImage is for our own small jobs. Nothing of the branch's goes into it.
func (m *Model) ToolImage() string {
	return cmp.Or(m.project.Environment["SANDBOX_NODE_IMAGE"], "node:22.22.0-bookworm-slim")
}
