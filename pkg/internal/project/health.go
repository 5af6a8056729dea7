package project

import (
	"cmp"
	"time"

	"github.com/compose-spec/compose-go/v2/types"
)

// The engine's defaults for a health check.
const (
	defaultInterval = types.Duration(30 * time.Second)
	defaultRetries  = 3
)

// dropStartInterval makes a check keep its starting pace for good. It gets more
// retries, so that the service may still fail for as long before it is unhealthy.
func dropStartInterval(check *types.HealthCheckConfig) {
	if check == nil || check.StartInterval == nil {
		return
	}
	pace := *check.StartInterval
	interval := cmp.Or(*cmp.Or(check.Interval, new(types.Duration)), defaultInterval)
	retries := cmp.Or(*cmp.Or(check.Retries, new(uint64)), defaultRetries)
	check.StartInterval = nil
	if pace > 0 && pace < interval {
		retries *= uint64(interval / pace)
		check.Interval, check.Retries = &pace, &retries
	}
}
