package project

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"

	"github.com/compose-spec/compose-go/v2/types"
)

// Loopback is the only address that ports are published on: an nREPL runs any
// code that it is sent.
const Loopback = "127.0.0.1"

// Port is a service's port and the host's port that leads to it.
type Port struct {
	Service   string
	Target    int
	Published int
	Protocol  string
	NREPL     bool `json:"-"`
	Original  int  `json:"-"` // where the Compose file publishes it, or 0
}

// Same reports whether both lead to the same port of the same service.
func (p Port) Same(other Port) bool {
	return p.Service == other.Service && p.Target == other.Target && p.Protocol == other.Protocol
}

// Range returns the host's ports that p may be published on.
func (p Port) Range() (first, count int) {
	if p.NREPL {
		return 17000, 1000
	}
	return 20000, 10000
}

// Choice returns the nth choice of host port for branch, counting from 0.
func (p Port) Choice(branch string, n int) int {
	hash := fnv.New32a()
	fmt.Fprint(hash, branch)
	if !p.NREPL {
		fmt.Fprintf(hash, "\x00%s\x00%d/%s", p.Service, p.Target, p.Protocol)
	}
	first, count := p.Range()
	return first + (int(hash.Sum32()%uint32(count))+n)%count
}

// WantedPorts returns the ports that the model publishes, each at its first choice.
func (m *Model) WantedPorts() []Port {
	ports := []Port{}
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
		port := Port{Service: Workspace, Target: int(target), Protocol: "tcp", Original: int(target)}
		if port.Published = port.Choice(m.Branch, 0); !slices.ContainsFunc(ports, port.Same) {
			ports = append(ports, port)
		}
	}
	return ports
}

func portOf(service string, config types.ServicePortConfig) Port {
	return Port{Service: service, Target: int(config.Target), Protocol: cmp.Or(config.Protocol, "tcp")}
}

func (g *generator) publish(service *types.ServiceConfig) {
	if service.GetScale() > 1 { // replicas cannot share a port, so the engine picks theirs
		for i := range service.Ports {
			service.Ports[i].HostIP, service.Ports[i].Published = Loopback, ""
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
				Mode: "ingress", HostIP: Loopback, Target: uint32(port.Target), Published: strconv.Itoa(port.Published), Protocol: port.Protocol,
			})
		}
	}
}
