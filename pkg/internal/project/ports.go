package project

import (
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

// relayPort returns the container's port behind one of workspace.ports. The
// engine cannot publish an app that listens on loopback, so a relay is published.
func (g *generator) relayPort(port names.Port) (int, bool) {
	at := slices.Index(g.model.Config.Workspace.Ports, uint16(port.Target))
	return 61000 + at, at >= 0 && port.Service == names.Workspace && port.Protocol == "tcp"
}
