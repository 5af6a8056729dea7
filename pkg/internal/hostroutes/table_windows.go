package hostroutes

import (
	"net/netip"
	"unsafe"

	"golang.org/x/sys/windows"
)

func table() (prefixes []netip.Prefix) {
	var forwarding *windows.MibIpForwardTable2
	if windows.GetIpForwardTable2(windows.AF_INET, &forwarding) != nil {
		return nil
	}
	defer windows.FreeMibTable(unsafe.Pointer(forwarding))
	for _, row := range forwarding.Rows() {
		address := (*windows.RawSockaddrInet4)(unsafe.Pointer(&row.DestinationPrefix.Prefix)).Addr
		prefixes = append(prefixes, netip.PrefixFrom(netip.AddrFrom4(address), int(row.DestinationPrefix.PrefixLength)))
	}
	return prefixes
}
