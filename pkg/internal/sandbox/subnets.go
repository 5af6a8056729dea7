package sandbox

import (
	"context"
	"fmt"
	"hash/fnv"
	"maps"
	"net/netip"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/hostroutes"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
)

// defaultRanges each hold 1,024 subnets. The second is for hosts whose VPN takes all of 10/8.
var defaultRanges = []config.Range{"10.200.0.0/16", "172.30.0.0/16"}

func subnetRanges(cfg config.Config) (ranges []netip.Prefix) {
	chosen := defaultRanges
	if cfg.Network.Subnets != "" {
		chosen = []config.Range{cfg.Network.Subnets}
	}
	for _, text := range chosen {
		ranges = append(ranges, netip.MustParsePrefix(string(text)))
	}
	return ranges
}

// chooseSubnets keeps each network's subnet if that is still free, or else takes the next free one.
func chooseSubnets(id string, networks []string, previous map[string]netip.Prefix, ranges, taken []netip.Prefix) (map[string]netip.Prefix, error) {
	chosen, taken := map[string]netip.Prefix{}, slices.Clone(taken)
	take := func(network string, subnet netip.Prefix) bool {
		if !slices.ContainsFunc(ranges, subnet.Overlaps) || slices.ContainsFunc(taken, subnet.Overlaps) {
			return false
		}
		chosen[network], taken = subnet, append(taken, subnet)
		return true
	}
	hash := fnv.New32a()
	fmt.Fprint(hash, id)
	takeNext := func(network string) bool {
		for _, block := range ranges {
			count := uint32(1) << (config.SubnetBits - block.Bits())
			for n := range count {
				if take(network, netip.PrefixFrom(project.Offset(block.Addr(), (hash.Sum32()+n)%count<<(32-config.SubnetBits)), config.SubnetBits)) {
					return true
				}
			}
		}
		return false
	}
	for _, network := range slices.DeleteFunc(slices.Clone(networks), func(network string) bool { return take(network, previous[network]) }) {
		if !takeNext(network) {
			return nil, fmt.Errorf("no subnet of %v is free of other networks and of the host's routes; clean some sandboxes, or set network.subnets in %s", ranges, config.FileName)
		}
	}
	return chosen, nil
}

// allocateSubnets records small subnets, since the engine's own pools run out at about 30 networks.
func (l *launch) allocateSubnets(ctx context.Context) error {
	existing, err := l.engine.Subnets(ctx)
	if err != nil {
		return err
	}
	var taken []netip.Prefix
	if !l.Engine.Remote() {
		// The sandbox's own bridges are among the host's routes.
		taken = slices.DeleteFunc(hostroutes.Host(), func(route netip.Prefix) bool { return existing[route] == l.Project })
	}
	for subnet, owner := range existing {
		if owner != l.Project {
			taken = append(taken, subnet)
		}
	}
	return l.updateClaim(ctx, func(own *claim, others []claim) error {
		for _, other := range others {
			taken = append(taken, other.Subnets...)
		}
		subnets, err := chooseSubnets(l.ID, l.model.Networks(), l.Subnets, subnetRanges(l.config), taken)
		if err == nil {
			l.Subnets, own.Subnets = subnets, slices.SortedFunc(maps.Values(subnets), netip.Prefix.Compare)
		}
		return err
	})
}
