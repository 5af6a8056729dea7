// Package hostroutes lists the networks that the host can already reach, which a
// sandbox's subnet would hide.
package hostroutes

import (
	"net"
	"net/netip"
	"slices"
)

// Host returns the host's IPv4 networks and routes, as far as they can be read.
// Routes as wide as a default one, which a VPN splits in halves, claim no addresses.
func Host() []netip.Prefix {
	prefixes := table()
	addresses, _ := net.InterfaceAddrs()
	for _, address := range addresses {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil {
			prefixes = append(prefixes, prefix.Masked())
		}
	}
	return slices.DeleteFunc(prefixes, func(prefix netip.Prefix) bool { return !prefix.Addr().Is4() || prefix.Bits() < 8 })
}
