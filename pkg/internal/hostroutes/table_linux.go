package hostroutes

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"net/netip"
	"os"
	"strings"
)

func table() []netip.Prefix {
	content, _ := os.ReadFile("/proc/net/route")
	return parseTable(string(content))
}

func parseTable(content string) (prefixes []netip.Prefix) {
	for line := range strings.Lines(content) {
		var destination, mask uint32
		if fields := strings.Fields(line); len(fields) < 8 {
			continue
		} else if _, err := fmt.Sscanf(fields[1]+" "+fields[7], "%x %x", &destination, &mask); err != nil {
			continue
		}
		var address [4]byte
		binary.NativeEndian.PutUint32(address[:], destination)
		prefixes = append(prefixes, netip.PrefixFrom(netip.AddrFrom4(address), bits.OnesCount32(mask)))
	}
	return prefixes
}
