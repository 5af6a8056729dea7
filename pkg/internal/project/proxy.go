package project

import (
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// insideNames lists all that the services call each other.
func (g *generator) insideNames() (names []string) {
	for name, service := range g.out.Services {
		names = append(names, name, service.Hostname)
		for _, network := range service.Networks {
			if network != nil {
				names = append(append(names, network.Ipv4Address), network.Aliases...)
			}
		}
		for _, link := range service.Links {
			_, alias, _ := strings.Cut(link, ":")
			names = append(names, alias)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(names, func(name string) bool { return name == "" }))))
}

// leadsInside reports whether an entry of extra_hosts names the container itself or another service.
func (g *generator) leadsInside(addresses []string) bool {
	address, err := netip.ParseAddr(strings.Join(addresses, ""))
	return err == nil && (address.IsLoopback() || slices.ContainsFunc(g.ownNetworks(), func(key string) bool { return g.Subnets[key].Contains(address) }))
}

// useProxy points a service at the gateway for all but the inside names.
func (g *generator) useProxy(service *types.ServiceConfig, inside []string) {
	direct := []string{"localhost", names.Loopback, "0.0.0.0", "::1", gateway.Service}
	for _, name := range inside {
		// Entries match as suffixes, so a service named app would take all of .app off the proxy.
		if !slices.ContainsFunc(*g.Config.Network.Allow, func(host config.Host) bool { return strings.HasSuffix(host.Name, "."+name) }) {
			direct = append(direct, name)
		}
	}
	for _, key := range g.ownNetworks() {
		direct = append(direct, g.Subnets[key].String())
	}
	for name, addresses := range service.ExtraHosts {
		if g.leadsInside(addresses) {
			direct = append(direct, name)
		}
	}
	for _, name := range []string{"NO_PROXY", "no_proxy"} {
		if own := service.Environment[name]; own != nil && *own != "" {
			direct = append(direct, *own)
		}
	}
	slices.Sort(direct)
	proxy := fmt.Sprintf("http://%s:%d", gateway.Service, gateway.ProxyPort)
	for upper, value := range map[string]string{"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "NO_PROXY": strings.Join(direct, ",")} {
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
