package project

import (
	"net/netip"
	"strconv"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// SavedPorts returns the ports that a generated project's services publish themselves.
// Those that the gateway publishes for them are left out, as it does not say whose they are.
func SavedPorts(saved *types.Project) []names.Port {
	ports := []names.Port{}
	for _, name := range saved.ServiceNames() {
		for _, config := range saved.Services[name].Ports {
			published, err := strconv.Atoi(config.Published)
			if err == nil && name != gateway.Service {
				ports = append(ports, names.Port{Service: name, Target: int(config.Target), Published: published, Protocol: config.Protocol})
			}
		}
	}
	return ports
}

// SavedSubnets returns the subnets of a generated project's networks.
func SavedSubnets(saved *types.Project) map[string]netip.Prefix {
	subnets := map[string]netip.Prefix{}
	for name, network := range saved.Networks {
		for _, pool := range network.Ipam.Config {
			if subnet, err := netip.ParsePrefix(pool.Subnet); err == nil {
				subnets[name] = subnet
			}
		}
	}
	return subnets
}
