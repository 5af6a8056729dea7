package alloc

import (
	"net/netip"
	"slices"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

func TestSubnets(t *testing.T) {
	ranges, networks := Ranges(config.Config{}), []string{"default"}
	choose := func(previous map[string]netip.Prefix, taken ...netip.Prefix) netip.Prefix {
		chosen, err := Subnets(SubnetRequest{ID: "id", Networks: networks, Previous: previous, Ranges: ranges, Taken: taken})
		assert.NilError(t, err)
		return chosen["default"]
	}
	kept := netip.MustParsePrefix("10.200.7.64/26")
	assert.Equal(t, choose(map[string]netip.Prefix{"default": kept}), kept)
	assert.Assert(t, choose(map[string]netip.Prefix{"default": kept}, netip.MustParsePrefix("10.200.7.0/24")) != kept)
	assert.Assert(t, ranges[1].Overlaps(choose(nil, netip.MustParsePrefix("10.0.0.0/8"))))

	var taken []netip.Prefix
	for range 300 {
		next := choose(nil, taken...)
		assert.Assert(t, ranges[0].Overlaps(next) && !slices.Contains(taken, next))
		taken = append(taken, next)
	}
	_, err := Subnets(SubnetRequest{ID: "id", Networks: networks, Ranges: ranges, Taken: ranges})
	assert.ErrorContains(t, err, "set network.subnets")
}
