package project

import (
	"fmt"
	"io/fs"
	"maps"
	"net/netip"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	templates "github.com/docker-sandbox/docker-sandbox/compose-templates"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// contain makes the gateway the only route out of the sandbox.
func (g *generator) contain() error {
	if err := g.model.CheckContainable(); err != nil {
		return err
	}
	for _, key := range g.model.OwnNetworks() {
		network := g.out.Networks[key]
		// An internal network still reaches the host at the bridge's address, unless it has none.
		network.Internal, network.EnableIPv6 = true, new(false)
		network.DriverOpts = types.Options{"com.docker.network.bridge.inhibit_ipv4": "true"}
		g.out.Networks[key] = network
	}
	relays, ports := g.takePorts()
	hostNames := g.insideNames()
	for name, service := range g.out.Services {
		// A raw socket could send packets to the host without a route.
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

// firstRelay is the gateway's port for the first published one.
const firstRelay = 20000

// takePorts moves the published ports to the gateway, as an internal network publishes none.
func (g *generator) takePorts() (relays []gateway.Relay, ports []types.ServicePortConfig) {
	for _, name := range g.out.ServiceNames() {
		service := g.out.Services[name]
		for _, port := range service.Ports {
			listen := firstRelay + len(relays)
			relay := gateway.Relay{Listen: listen, Service: name, Target: int(port.Target), Protocol: port.Protocol}
			relays = append(relays, relay)
			port.Target = uint32(listen)
			ports = append(ports, port)
		}
		service.Ports = nil
		g.out.Services[name] = service
	}
	return relays, ports
}

func (g *generator) addGateway(hostNames []string, relays []gateway.Relay, ports []types.ServicePortConfig) error {
	policy := gateway.Policy{Allow: *g.model.Config.Network.Allow, Services: hostNames, Relays: relays}
	policy.Sandboxes, _ = netip.ParsePrefix(string(g.model.Config.Network.Subnets))
	networks := map[string]*types.ServiceNetworkConfig{definition.EgressNetwork: {Priority: 1}}
	for _, key := range g.model.OwnNetworks() {
		networks[key] = nil
		policy.Inside = append(policy.Inside, g.Subnets[key])
	}
	hosts := types.HostsList{}
	for _, name := range g.out.ServiceNames() {
		for host, addresses := range g.out.Services[name].ExtraHosts {
			if !g.leadsInside(addresses) {
				hosts[host] = addresses
			}
		}
	}
	labels := types.Labels{names.LabelID: g.model.ID, names.LabelBranch: g.model.Branch}
	direct := slices.Collect(maps.Keys(hosts))
	for _, subnet := range policy.Inside {
		direct = append(direct, subnet.String())
	}
	if policy.Upstream = gateway.NewUpstream(g.Proxy.Masked(), direct); policy.Upstream != nil {
		labels[names.LabelProxy] = "true"
	}
	environment, err := policy.Environment()
	if err != nil {
		return err
	}
	image, build, err := g.gatewayImage()
	if err != nil {
		return err
	}
	g.out.Networks[definition.EgressNetwork] = types.NetworkConfig{
		Name:   g.resourceName(definition.EgressNetwork),
		Labels: types.Labels{names.LabelID: g.model.ID},
		Ipam:   types.IPAMConfig{Config: []*types.IPAMPool{{Subnet: g.Subnets[definition.EgressNetwork].String()}}},
	}
	platform := g.model.Project.Environment[names.PlatformVariable]
	g.out.Services[gateway.Service] = types.ServiceConfig{
		Name:        gateway.Service,
		Image:       names.ImageFor(image, platform),
		Platform:    platform,
		Build:       build,
		Environment: types.NewMappingWithEquals(environment),
		Networks:    networks,
		Ports:       ports,
		ExtraHosts:  hosts,
		Sysctls:     types.Mapping{"net.ipv4.ip_forward": "0"}, // or it would route for the others
		CapDrop:     []string{"ALL"},
		SecurityOpt: []string{noNewPrivileges},
		PidsLimit:   512,
		ReadOnly:    true,
		Tmpfs:       types.StringList{"/tmp:mode=1777"},
		Init:        new(true),
		StopSignal:  "SIGKILL",
		Logging: &types.LoggingConfig{
			Driver:  "json-file",
			Options: types.Options{"max-size": "5m", "max-file": "2"},
		},
		Labels: labels,
	}
	return nil
}

// gatewayImage tags the gateway's build by its content, so that all sandboxes share it.
func (g *generator) gatewayImage() (string, *types.BuildConfig, error) {
	context, _ := fs.Sub(templates.FS, "gateway")
	content, err := definition.DigestTree(context)
	if err != nil {
		return "", nil, err
	}
	build := &types.BuildConfig{
		Context:    filepath.Join(g.model.Templates, "gateway"),
		Dockerfile: "Dockerfile",
		Labels:     types.Labels{names.LabelGlobal: "true"},
	}
	base := g.model.Project.Environment["SANDBOX_DEBIAN_IMAGE"]
	if base != "" {
		build.Args = types.MappingWithEquals{"DEBIAN_IMAGE": &base}
	}
	return "docker-sandbox/gateway:" + names.Digest(content, base)[:12], build, nil
}

// insideNames lists every name and fixed address by which the services reach each other.
func (g *generator) insideNames() (all []string) {
	for name, service := range g.out.Services {
		all = append(all, name, service.Hostname)
		for _, network := range service.Networks {
			if network != nil {
				all = append(all, network.Ipv4Address)
				all = append(all, network.Aliases...)
			}
		}
		for _, link := range service.Links {
			_, alias, _ := strings.Cut(link, ":")
			all = append(all, alias)
		}
	}
	all = slices.DeleteFunc(all, func(name string) bool { return name == "" })
	slices.Sort(all)
	return slices.Compact(all)
}

// leadsInside reports whether an entry of extra_hosts names the container itself or another service.
func (g *generator) leadsInside(addresses []string) bool {
	address, err := netip.ParseAddr(strings.Join(addresses, ""))
	if err != nil {
		return false
	}
	holdsAddress := func(network string) bool { return g.Subnets[network].Contains(address) }
	return address.IsLoopback() || slices.ContainsFunc(g.model.OwnNetworks(), holdsAddress)
}

// useProxy points a service at the gateway for all but the inside names.
func (g *generator) useProxy(service *types.ServiceConfig, inside []string) {
	// Entries match as suffixes, so a service named app would take all of .app off the proxy.
	inside = slices.DeleteFunc(slices.Clone(inside), func(name string) bool {
		endsInName := func(host config.Host) bool { return strings.HasSuffix(host.Name, "."+name) }
		return slices.ContainsFunc(*g.model.Config.Network.Allow, endsInName)
	})
	direct := append(g.directNames(service, inside), gateway.Service)
	for _, name := range []string{"NO_PROXY", "no_proxy"} {
		if own := service.Environment[name]; own != nil && *own != "" {
			direct = append(direct, *own)
		}
	}
	slices.Sort(direct)
	proxy := fmt.Sprintf("http://%s:%d", gateway.Service, gateway.ProxyPort)
	variables := map[string]string{"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "NO_PROXY": strings.Join(direct, ",")}
	for upper, value := range variables {
		for _, name := range []string{upper, strings.ToLower(upper)} {
			if own := service.Environment[name]; own == nil || *own != "" || upper == "NO_PROXY" {
				service.Environment[name] = &value
			}
		}
	}
	// BusyBox's wget, the usual check on Alpine, would ask the proxy for localhost.
	if check := service.HealthCheck; check != nil && len(check.Test) > 1 {
		if check.Test[0] == "CMD-SHELL" {
			check.Test[1] = "unset http_proxy; " + check.Test[1]
		} else if slices.Contains([]string{"wget", "sh", "busybox"}, path.Base(check.Test[1])) {
			check.Test = slices.Insert(check.Test, 1, "env", "-u", "http_proxy")
		}
	}
}
