package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// SubnetBits is the size of each sandbox network: 64 addresses.
const SubnetBits = 26

// Network describes the sandboxes' networks.
type Network struct {
	Allow   *Hosts `yaml:"allow"` // nil means no containment
	Subnets Range  `yaml:"subnets"`
	// Hostnames gives each new sandbox a name below localhost, and so cookies of its own.
	Hostnames *Switch `yaml:"hostnames"`
	// Keep are the variables whose addresses are never rewritten.
	Keep List `yaml:"keep"`
}

// UnmarshalYAML takes an `allow` with no value for an empty list, so that commenting
// out its last entry does not open the sandbox.
func (n *Network) UnmarshalYAML(node *yaml.Node) error {
	var keys map[string]yaml.Node
	if node.Decode(&keys) != nil {
		return atLine(node, errors.New(`"network" takes keys with values, such as `+"`allow: [example.com]`"))
	}
	if _, present := keys["allow"]; present {
		defer func() { n.Allow = cmp.Or(n.Allow, &Hosts{}) }()
	}
	type plain Network
	return node.Decode((*plain)(n))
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

// Ports is a list of TCP ports, for which a single one will do.
type Ports []uint16

// UnmarshalYAML implements yaml.Unmarshaler.
func (p *Ports) UnmarshalYAML(node *yaml.Node) error {
	var values List
	if err := values.UnmarshalYAML(node); err != nil {
		return err
	}
	for _, value := range values {
		port, err := strconv.ParseUint(value, 10, 16)
		if err != nil || port == 0 {
			return atLine(node, fmt.Errorf("%q is not a port; write the number that the app listens on", value))
		}
		*p = append(*p, uint16(port))
	}
	return nil
}
