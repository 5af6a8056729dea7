package project

import (
	"testing"
	"time"

	"github.com/compose-spec/compose-go/v2/types"
	"gotest.tools/v3/assert"
)

func TestDroppingTheStartIntervalKeepsThePaceAndThePatience(t *testing.T) {
	type check = types.HealthCheckConfig
	seconds := func(n time.Duration) *types.Duration { return new(types.Duration(n * time.Second)) }
	for name, c := range map[string]struct{ given, want check }{
		"defaults": {check{StartInterval: seconds(1)}, check{Interval: seconds(1), Retries: new(uint64(90))}},
		"its own":  {check{StartInterval: seconds(2), Interval: seconds(10), Retries: new(uint64(2))}, check{Interval: seconds(2), Retries: new(uint64(10))}},
		"slower":   {check{StartInterval: seconds(5), Interval: seconds(1)}, check{Interval: seconds(1)}},
		"zero":     {check{StartInterval: seconds(0)}, check{}},
		"none":     {check{Interval: seconds(1)}, check{Interval: seconds(1)}},
	} {
		t.Run(name, func(t *testing.T) {
			dropStartInterval(&c.given)
			assert.DeepEqual(t, c.given, c.want)
		})
	}
}
