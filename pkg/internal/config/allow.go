package config

import (
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxHosts keeps the gateway's settings within what one variable can hold.
const maxHosts = 400

// Host is an entry of network.allow. It has either a Name or Addresses.
type Host struct {
	Name      string // in lower case; "*.suffix" stands for every name below suffix
	Addresses netip.Prefix
	Port      uint16 // 0 stands for 80 and 443
}

// The last label starts with a letter, as resolvers take such text as 0x7f.1 for an address.
var hostName = regexp.MustCompile(`^(\*\.)?([a-z0-9_][a-z0-9_-]{0,62}\.)*[a-z][a-z0-9-]{0,62}$`)

// ParseHost reads a name, *.suffix, address or range, with an optional port.
func ParseHost(text string) (host Host, err error) {
	name := text
	if before, after, err := net.SplitHostPort(text); err == nil && !strings.Contains(text, "://") {
		port, err := strconv.ParseUint(after, 10, 16)
		if err != nil || port == 0 {
			return host, fmt.Errorf("%q does not end in a port; write a number from 1 to 65535, or none for 80 and 443", text)
		}
		name, host.Port = before, uint16(port)
	}
	if address, err := netip.ParseAddr(name); err == nil && address.Zone() == "" {
		host.Addresses = netip.PrefixFrom(address.Unmap(), address.Unmap().BitLen())
	} else if prefix, err := netip.ParsePrefix(name); err == nil && prefix.Bits() >= 8 {
		host.Addresses = prefix.Masked()
	} else if host.Name = strings.ToLower(strings.TrimSuffix(name, ".")); !hostName.MatchString(host.Name) || len(host.Name) > 253 {
		return host, fmt.Errorf(`%q is not a host; write one such as example.com, "*.example.com", example.com:8443 or 10.1.2.0/24, in ASCII and with no scheme or path`, text)
	}
	return host, nil
}

// Hosts is a list of hosts, for which a single one will do.
type Hosts []Host

// UnmarshalYAML implements yaml.Unmarshaler.
func (h *Hosts) UnmarshalYAML(node *yaml.Node) error {
	if len(node.Content) > maxHosts {
		return atLine(node, fmt.Errorf("the list is past the limit of %d hosts; use *.suffix for some", maxHosts))
	} else if node.Kind != yaml.ScalarNode {
		return node.Decode((*[]Host)(h))
	}
	*h = make(Hosts, 1)
	return (*h)[0].UnmarshalYAML(node)
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (h *Host) UnmarshalYAML(node *yaml.Node) (err error) {
	*h, err = ParseHost(node.Value)
	return atLine(node, err)
}
