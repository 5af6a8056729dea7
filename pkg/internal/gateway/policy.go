// Package gateway writes the settings of a contained sandbox's proxies, and reads their log.
package gateway

import (
	_ "embed"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

// The gateway's name and its proxy's port on the sandbox's networks.
const (
	Service   = "sandbox-gateway"
	ProxyPort = 3128
)

// BaseImage is the default of the gateway's Dockerfile.
const BaseImage = "debian:12.12-slim"

// Await is a command that returns once the gateway listens.
var Await = []string{"bash", "-c", fmt.Sprintf("until : </dev/tcp/127.0.0.1/%d; do sleep 0.02; done 2>/dev/null", ProxyPort)}

var (
	//go:embed squid.conf
	squidTemplate string
	//go:embed ports.conf
	portsTemplate string
)

// private is where an allowed name must not lead: this machine, its networks and its cloud's services.
var private = []string{
	"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/24", "192.168.0.0/16",
	"198.18.0.0/15", "224.0.0.0/3", "::1/128", "64:ff9b:1::/48", "fc00::/7", "fe80::/9", "ff00::/8",
}

// Policy is all that one gateway lets through.
type Policy struct {
	Allow     config.Hosts
	Inside    []netip.Prefix // the sandbox's subnets
	Sandboxes netip.Prefix   // the range of all sandboxes' subnets, if the user has chosen it
	Services  []string       // their names, for clients that ignore NO_PROXY
	Relays    []Relay
	Upstream  *Upstream // nil for a direct connection
}

// Relay leads from a port of the gateway, which the engine publishes, to a service.
type Relay struct {
	Listen   int
	Service  string
	Target   int
	Protocol string
}

// Environment returns the variables from which the gateway writes its settings.
func (p Policy) Environment() ([]string, error) {
	squid, err := render(squidTemplate, p)
	if err != nil {
		return nil, err
	}
	ports, err := render(portsTemplate, p.Relays)
	variables := []string{"GATEWAY_SQUID=" + squid, "GATEWAY_PORTS=" + ports}
	if p.Upstream != nil {
		variables = append(variables, tunnelSetting)
	}
	return variables, err
}

func render[T any](text string, data T) (string, error) {
	parsed, err := template.New("").Funcs(template.FuncMap{"quote": regexp.QuoteMeta}).Parse(text)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = parsed.Execute(&out, data)
	return out.String(), err
}

// Group is the entries that have the same port.
type Group struct {
	Ports     string
	Patterns  []string
	Addresses []netip.Prefix
}

// Groups is for the template.
func (p Policy) Groups() map[uint16]Group {
	groups := map[uint16]Group{}
	for _, host := range p.Allow {
		group := groups[host.Port]
		if group.Ports = fmt.Sprint(host.Port); host.Port == 0 {
			group.Ports = "80 443"
		}
		if host.Name == "" {
			group.Addresses = widest(append(group.Addresses, host.Addresses))
		} else if suffix, wildcard := strings.CutPrefix(host.Name, "*"); wildcard {
			group.Patterns = append(group.Patterns, regexp.QuoteMeta(suffix)+"$")
		} else {
			group.Patterns = append(group.Patterns, "^"+regexp.QuoteMeta(host.Name)+"$")
		}
		groups[host.Port] = group
	}
	return groups
}

// Forbidden returns the private addresses that are not listed. Listed ones are cut
// out, since an exception would also let through a name that has one of each kind.
func (p Policy) Forbidden() []netip.Prefix {
	var ranges []netip.Prefix
	for _, text := range private {
		ranges = append(ranges, netip.MustParsePrefix(text))
	}
	if p.Sandboxes.IsValid() {
		ranges = widest(append(ranges, p.Sandboxes))
	}
	for _, host := range p.Allow {
		var rest []netip.Prefix
		for _, whole := range ranges {
			rest = append(rest, without(whole, host.Addresses)...)
		}
		ranges = rest
	}
	return ranges
}

func without(whole, hole netip.Prefix) []netip.Prefix {
	if !whole.Overlaps(hole) {
		return []netip.Prefix{whole}
	} else if hole.Bits() <= whole.Bits() {
		return nil
	}
	bits, upper := whole.Bits(), whole.Addr().AsSlice()
	upper[bits/8] |= 0x80 >> (bits % 8)
	middle, _ := netip.AddrFromSlice(upper)
	return append(without(netip.PrefixFrom(whole.Addr(), bits+1), hole), without(netip.PrefixFrom(middle, bits+1), hole)...)
}

// widest drops each range that lies within another, as Squid cannot search those.
func widest(ranges []netip.Prefix) (kept []netip.Prefix) {
	slices.SortStableFunc(ranges, func(a, b netip.Prefix) int { return a.Bits() - b.Bits() })
	for _, prefix := range ranges {
		if !slices.ContainsFunc(kept, prefix.Overlaps) {
			kept = append(kept, prefix)
		}
	}
	return kept
}
