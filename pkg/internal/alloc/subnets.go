package alloc

import (
	"context"
	"fmt"
	"hash/fnv"
	"maps"
	"net/netip"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

// defaultRanges each hold 1,024 subnets. The second is for hosts whose VPN takes all of 10/8.
var defaultRanges = []config.Range{"10.200.0.0/16", "172.30.0.0/16"}

// Ranges returns the address ranges that subnets are taken from.
func Ranges(cfg config.Config) (ranges []netip.Prefix) {
	chosen := defaultRanges
	if cfg.Network.Subnets != "" {
		chosen = []config.Range{cfg.Network.Subnets}
	}
	for _, block := range chosen {
		ranges = append(ranges, netip.MustParsePrefix(string(block)))
	}
	return ranges
}

// SubnetRequest is all that the choice of a sandbox's subnets depends on.
type SubnetRequest struct {
	ID       string
	Networks []string
	Previous map[string]netip.Prefix
	Ranges   []netip.Prefix
	Taken    []netip.Prefix // by other networks and by the host's routes
}

// Subnets keeps each network's subnet if that is still free, or else takes the next free one.
// They are small, since the engine's own pools run out at about 30 networks.
func Subnets(request SubnetRequest) (map[string]netip.Prefix, error) {
	chosen := map[string]netip.Prefix{}
	taken := slices.Clone(request.Taken)
	take := func(network string, subnet netip.Prefix) bool {
		if !slices.ContainsFunc(request.Ranges, subnet.Overlaps) || slices.ContainsFunc(taken, subnet.Overlaps) {
			return false
		}
		chosen[network] = subnet
		taken = append(taken, subnet)
		return true
	}
	hash := fnv.New32a()
	fmt.Fprint(hash, request.ID)
	takeNext := func(network string) bool {
		for _, block := range request.Ranges {
			count := uint32(1) << (config.SubnetBits - block.Bits())
			for n := range count {
				offset := (hash.Sum32() + n) % count << (32 - config.SubnetBits)
				if take(network, netip.PrefixFrom(project.Offset(block.Addr(), offset), config.SubnetBits)) {
					return true
				}
			}
		}
		return false
	}
	keepsPrevious := func(network string) bool { return take(network, request.Previous[network]) }
	for _, network := range slices.DeleteFunc(slices.Clone(request.Networks), keepsPrevious) {
		if !takeNext(network) {
			return nil, fmt.Errorf("no subnet of %v is free of other networks and of the host's routes; "+
				"clean some sandboxes, or set network.subnets in %s", request.Ranges, config.FileName)
		}
	}
	return chosen, nil
}

// ClaimSubnets chooses subnets that no other sandbox has claimed, and reserves them.
func (r *Registry) ClaimSubnets(ctx context.Context, sandbox state.Record, request SubnetRequest) (subnets map[string]netip.Prefix, err error) {
	err = r.updateClaim(ctx, sandbox, func(own *Claim, others []Claim) error {
		for _, other := range others {
			request.Taken = slices.Concat(request.Taken, other.Subnets)
		}
		if subnets, err = Subnets(request); err != nil {
			return err
		}
		own.Subnets = sorted(subnets)
		return nil
	})
	return subnets, err
}

func sorted(subnets map[string]netip.Prefix) []netip.Prefix {
	return slices.SortedFunc(maps.Values(subnets), netip.Prefix.Compare)
}
