package project

import (
	"io/fs"
	"net/netip"
	"path/filepath"

	"github.com/compose-spec/compose-go/v2/types"

	templates "github.com/docker-sandbox/docker-sandbox/compose-templates"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// egressNetwork holds only the gateway, and is the one with a route out.
const egressNetwork = "sandbox-egress"

// firstRelay is the gateway's port for the first published one.
const firstRelay = 20000

// takePorts moves the published ports to the gateway, as an internal network publishes none.
func (g *generator) takePorts() (relays []gateway.Relay, ports []types.ServicePortConfig) {
	for _, name := range g.out.ServiceNames() {
		service := g.out.Services[name]
		for _, port := range service.Ports {
			relay := gateway.Relay{Listen: firstRelay + len(relays), Service: name, Target: int(port.Target), Protocol: port.Protocol}
			port.Target = uint32(relay.Listen)
			relays, ports = append(relays, relay), append(ports, port)
		}
		service.Ports = nil
		g.out.Services[name] = service
	}
	return relays, ports
}

func (g *generator) addGateway(hostNames []string, relays []gateway.Relay, ports []types.ServicePortConfig) error {
	policy := gateway.Policy{Allow: *g.Config.Network.Allow, Services: hostNames, Relays: relays}
	policy.Sandboxes, _ = netip.ParsePrefix(string(g.Config.Network.Subnets))
	networks := map[string]*types.ServiceNetworkConfig{egressNetwork: {Priority: 1}}
	for _, key := range g.ownNetworks() {
		networks[key], policy.Inside = nil, append(policy.Inside, g.Subnets[key])
	}
	hosts := types.HostsList{}
	for _, name := range g.out.ServiceNames() {
		for host, addresses := range g.out.Services[name].ExtraHosts {
			if !g.leadsInside(addresses) {
				hosts[host] = addresses
			}
		}
	}
	environment, err := policy.Environment()
	if err != nil {
		return err
	}
	context, _ := fs.Sub(templates.FS, "gateway")
	content, err := digestTree(context)
	build := &types.BuildConfig{Context: filepath.Join(g.Templates, "gateway"), Dockerfile: "Dockerfile", Labels: types.Labels{names.LabelGlobal: "true"}}
	base := g.project.Environment["SANDBOX_DEBIAN_IMAGE"]
	if base != "" {
		build.Args = types.MappingWithEquals{"DEBIAN_IMAGE": &base}
	}
	g.out.Networks[egressNetwork] = types.NetworkConfig{
		Name: g.Name + "_" + egressNetwork, Labels: types.Labels{names.LabelID: g.ID},
		Ipam: types.IPAMConfig{Config: []*types.IPAMPool{{Subnet: g.Subnets[egressNetwork].String()}}},
	}
	g.out.Services[gateway.Service] = types.ServiceConfig{
		Name: gateway.Service, Image: "docker-sandbox/gateway:" + names.Digest(content, base)[:12], Build: build,
		Environment: types.NewMappingWithEquals(environment), Networks: networks, Ports: ports, ExtraHosts: hosts,
		Sysctls: types.Mapping{"net.ipv4.ip_forward": "0"}, // or it would route for the others
		CapDrop: []string{"ALL"}, SecurityOpt: []string{noNewPrivileges}, PidsLimit: 512,
		ReadOnly: true, Tmpfs: types.StringList{"/tmp:mode=1777"}, Init: new(true), StopSignal: "SIGKILL",
		Logging: &types.LoggingConfig{Driver: "json-file", Options: types.Options{"max-size": "5m", "max-file": "2"}},
		Labels:  types.Labels{names.LabelID: g.ID, names.LabelBranch: g.Branch},
	}
	return err
}
