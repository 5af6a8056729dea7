package hostroutes

import (
	"net"
	"net/netip"
	"syscall"

	"golang.org/x/net/route"
)

func table() (prefixes []netip.Prefix) {
	raw, err := route.FetchRIB(syscall.AF_INET, route.RIBTypeRoute, 0)
	if err != nil {
		return nil
	}
	messages, _ := route.ParseRIB(route.RIBTypeRoute, raw)
	for _, message := range messages {
		entry, ok := message.(*route.RouteMessage)
		if !ok || len(entry.Addrs) <= syscall.RTAX_NETMASK {
			continue
		}
		destination, ok := entry.Addrs[syscall.RTAX_DST].(*route.Inet4Addr)
		mask, hasMask := entry.Addrs[syscall.RTAX_NETMASK].(*route.Inet4Addr)
		if ok && hasMask {
			size, _ := net.IPMask(mask.IP[:]).Size()
			prefixes = append(prefixes, netip.PrefixFrom(netip.AddrFrom4(destination.IP), size))
		}
	}
	return prefixes
}
