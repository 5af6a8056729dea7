//go:build !linux && !darwin && !windows

package hostroutes

import "net/netip"

// On other systems, only the networks of the interfaces are known.
func table() []netip.Prefix { return nil }
