package config

import (
	"fmt"
	"net/netip"

	"go.yaml.in/yaml/v3"
)

// SubnetBits is the size of each sandbox network: 64 addresses.
const SubnetBits = 26

// Network describes the sandboxes' networks.
type Network struct {
	Subnets Range `yaml:"subnets"`
}

// Range is a block of IPv4 addresses in CIDR notation, or "".
type Range string

// UnmarshalYAML implements yaml.Unmarshaler.
func (r *Range) UnmarshalYAML(node *yaml.Node) error {
	prefix, err := netip.ParsePrefix(node.Value)
	if err != nil || !prefix.Addr().Is4() || prefix.Bits() < 8 || prefix.Bits() > SubnetBits {
		return atLine(node, fmt.Errorf("%q is not an IPv4 range from /8 to /%d; write one such as 10.200.0.0/16", node.Value, SubnetBits))
	}
	*r = Range(prefix.Masked().String())
	return nil
}
