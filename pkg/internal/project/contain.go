package project

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

func (m *Model) contained() bool { return m.Config.Network.Allow != nil }

// checkContainable names every service that could get past the gateway.
func (m *Model) checkContainable() error {
	if _, taken := m.project.Services[gateway.Service]; taken {
		return fmt.Errorf("the service name %q is ours; rename that service", gateway.Service)
	}
	var problems []error
	reaches := m.Reaches()
	for _, name := range m.project.ServiceNames() {
		service, ways := m.project.Services[name], reaches[name]
		if slices.Contains(m.Config.Share, name) {
			ways = append(ways, "its entry under `share`")
		}
		if mode := m.ownReference(service.NetworkMode); len(reaches[name]) == 0 && mode != "" && mode != "none" && !strings.HasPrefix(mode, types.ServicePrefix) {
			ways = append(ways, "network_mode: "+mode)
		}
		for _, capability := range service.CapAdd {
			if slices.Contains([]string{"NET_ADMIN", "NET_RAW"}, capabilityName(capability)) {
				ways = append(ways, "cap_add: "+capability)
			}
		}
		if len(ways) > 0 {
			problems = append(problems, fmt.Errorf("service %q cannot be contained, because of %s", name, strings.Join(ways, ", ")))
		}
	}
	if len(problems) == 0 {
		return nil
	}
	return fmt.Errorf("%w\nList it under `exclude` in %s, or remove network.allow", errors.Join(problems...), config.FileName)
}

// contain leaves the services no way out but the gateway.
func (g *generator) contain() error {
	if err := g.checkContainable(); err != nil {
		return err
	}
	for _, key := range g.ownNetworks() {
		network := g.out.Networks[key]
		// An internal network still reaches the host at the bridge's address, unless it has none.
		network.Internal, network.EnableIPv6 = true, new(false)
		network.DriverOpts = types.Options{"com.docker.network.bridge.inhibit_ipv4": "true"}
		g.out.Networks[key] = network
	}
	relays, ports := g.takePorts()
	hostNames := g.insideNames()
	for name, service := range g.out.Services {
		// Packets made by hand would get to the host without a route.
		if !slices.Contains(service.CapDrop, "ALL") && !slices.Contains(service.CapDrop, "NET_RAW") {
			service.CapDrop = append(service.CapDrop, "NET_RAW")
		}
		// Before Engine 26, the host's resolver is asked for any name unless there is another.
		if len(service.DNS) == 0 && service.NetworkMode == "" {
			service.DNS = types.StringList{names.Loopback}
		}
		g.useProxy(&service, hostNames)
		g.out.Services[name] = service
	}
	return g.addGateway(hostNames, relays, ports)
}
