package project

import (
	"cmp"
	"encoding/binary"
	"maps"
	"net/netip"
	"regexp"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// moveNetworks gives each network the sandbox's subnet, and moves fixed addresses into it.
func (g *generator) moveNetworks() {
	g.addresses = map[string]string{}
	for _, key := range g.model.OwnNetworks() {
		network := g.out.Networks[key]
		fixedGateway := ""
		for _, pool := range network.Ipam.Config {
			if subnet, ok := g.Subnets[key]; ok && pool.Gateway != "" {
				fixedGateway = subnet.Addr().Next().String()
				g.addresses[pool.Gateway] = fixedGateway
			}
		}
		network.Name = g.resourceName(key)
		network.Ipam, network.EnableIPv6 = types.IPAMConfig{}, nil
		network.Labels = network.Labels.Add(names.LabelID, g.model.ID)
		delete(network.DriverOpts, "com.docker.network.bridge.name")
		subnet, allocated := g.Subnets[key]
		if allocated {
			network.Ipam.Config = []*types.IPAMPool{{Subnet: subnet.String()}}
		}
		if allocated && g.model.Contained() {
			// Unless it is asked for, Engine 29 gives such a network no gateway, and that address to a container.
			network.Ipam.Config[0].Gateway = fixedGateway
		}
		g.out.Networks[key] = network

		// Fixed addresses count down from the top, as the engine hands out its own from the bottom.
		offset := 1<<(32-config.SubnetBits) - 1
		for _, name := range g.out.ServiceNames() {
			joined := g.out.Services[name].Networks[key]
			if joined == nil {
				continue
			}
			old := joined.Ipv4Address
			joined.Ipv4Address, joined.Ipv6Address = "", ""
			if old != "" && allocated {
				offset--
				joined.Ipv4Address = Offset(subnet.Addr(), uint32(offset)).String()
				g.addresses[old] = joined.Ipv4Address
			}
		}
	}
}

// Offset returns the IPv4 address n after base.
func Offset(base netip.Addr, n uint32) netip.Addr {
	var sum [4]byte
	binary.BigEndian.PutUint32(sum[:], binary.BigEndian.Uint32(base.AsSlice())+n)
	return netip.AddrFrom4(sum)
}

var ipv4Address = regexp.MustCompile(`\b\d+\.\d+\.\d+\.\d+\b`)

// followAddresses rewrites a service's mentions of fixed addresses that have moved.
func (g *generator) followAddresses(service *types.ServiceConfig) {
	if len(g.addresses) == 0 {
		return
	}
	follow := func(text string) string {
		return ipv4Address.ReplaceAllStringFunc(text, func(address string) string {
			return cmp.Or(g.addresses[address], address)
		})
	}
	for name, value := range service.Environment {
		if value != nil {
			service.Environment[name] = new(follow(*value))
		}
	}
	lists := append(slices.Collect(maps.Values(service.ExtraHosts)), service.DNS, service.Command, service.Entrypoint)
	if service.HealthCheck != nil {
		lists = append(lists, service.HealthCheck.Test)
	}
	for _, list := range lists {
		for i := range list {
			list[i] = follow(list[i])
		}
	}
}

// joinNetworks puts a service on all of the sandbox's own networks.
func (g *generator) joinNetworks(service *types.ServiceConfig) {
	if service.NetworkMode != "" {
		return
	}
	for _, key := range g.model.OwnNetworks() {
		if _, joined := service.Networks[key]; !joined {
			service.Networks[key] = nil
		}
	}
}
