package project

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// WantedPorts returns the ports that the model publishes, each at its first choice.
func (m *Model) WantedPorts() []names.Port {
	ports := []names.Port{}
	for _, name := range m.project.ServiceNames() {
		service := m.project.Services[name]
		if service.GetScale() > 1 {
			continue
		}
		for _, config := range service.Ports {
			port := portOf(name, config)
			if port.NREPL = config.Published == strconv.Itoa(m.NREPLPort); port.NREPL {
				port.Published = m.NREPLPort
			} else {
				port.Published = port.Choice(m.Branch, 0)
				port.Original, _ = strconv.Atoi(config.Published)
			}
			if !slices.ContainsFunc(ports, port.Same) {
				ports = append(ports, port)
			}
		}
	}
	for _, target := range m.Config.Workspace.Ports {
		port := names.Port{Service: names.Workspace, Target: int(target), Protocol: "tcp", Original: int(target)}
		if port.Published = port.Choice(m.Branch, 0); !slices.ContainsFunc(ports, port.Same) {
			ports = append(ports, port)
		}
	}
	return ports
}

func portOf(service string, config types.ServicePortConfig) names.Port {
	return names.Port{Service: service, Target: int(config.Target), Protocol: cmp.Or(config.Protocol, "tcp")}
}

func (g *generator) publish(service *types.ServiceConfig) {
	if service.GetScale() > 1 { // replicas cannot share a port, so the engine picks theirs
		for i := range service.Ports {
			service.Ports[i].HostIP, service.Ports[i].Published = names.Loopback, ""
		}
		return
	}
	service.Ports = nil
	for _, port := range g.Ports {
		if relay, ok := g.relayPort(port); ok {
			port.Target = relay
		}
		if port.Service == service.Name {
			service.Ports = append(service.Ports, types.ServicePortConfig{
				Mode: "ingress", HostIP: names.Loopback, Target: uint32(port.Target), Published: strconv.Itoa(port.Published), Protocol: port.Protocol,
			})
		}
	}
}
