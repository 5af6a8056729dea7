package project

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

const (
	noNewPrivileges = "no-new-privileges:true"
	defaultPids     = 4096
)

// harden drops the workspace's privileges. The agent's container copies these settings.
func harden(service *types.ServiceConfig) {
	service.CapDrop, service.CapAdd = []string{"ALL"}, nil
	service.SecurityOpt = slices.DeleteFunc(service.SecurityOpt, func(option string) bool {
		return strings.HasPrefix(option, "no-new-privileges")
	})
	service.SecurityOpt = append(service.SecurityOpt, noNewPrivileges)
}

// limit caps any service, since an agent can run code in each. Its own lower limits stay.
func (g *generator) limit(service *types.ServiceConfig) {
	limits := g.model.Config.Limits
	if service.Name == names.Workspace {
		limits.Pids = cmp.Or(limits.Pids, defaultPids)
	}
	// Compose refuses a service whose two ways to give a limit disagree.
	deploy := &types.Resource{}
	if service.Deploy != nil && service.Deploy.Resources.Limits != nil {
		deploy = service.Deploy.Resources.Limits
	}
	if limits.CPUs != 0 {
		service.CPUS = lowest(float32(limits.CPUs), service.CPUS, float32(deploy.NanoCPUs), float32(g.Cores),
			float32(service.CPUQuota)/float32(cmp.Or(service.CPUPeriod, 100_000)))
		deploy.NanoCPUs, service.CPUQuota, service.CPUPeriod = types.NanoCPUs(service.CPUS), 0, 0
	}
	if limits.Pids != 0 {
		service.PidsLimit = lowest(int64(limits.Pids), service.PidsLimit, deploy.Pids)
		deploy.Pids = service.PidsLimit
	}
	if limits.Memory != 0 {
		size := lowest(types.UnitBytes(limits.Memory), service.MemLimit, deploy.MemoryBytes)
		service.MemLimit, service.MemSwapLimit, deploy.MemoryBytes = size, size, size
		service.MemReservation = min(service.MemReservation, size)
		if service.Deploy != nil && service.Deploy.Resources.Reservations != nil {
			reserved := service.Deploy.Resources.Reservations
			reserved.MemoryBytes = min(reserved.MemoryBytes, size)
		}
	}
}

// lowest ignores the limits that are not set.
func lowest[T ~int64 | ~float32](limits ...T) T {
	return slices.Min(slices.DeleteFunc(limits, func(limit T) bool { return limit <= 0 }))
}

// The engine's defaults for a health check.
const (
	defaultInterval = types.Duration(30 * time.Second)
	defaultRetries  = 3
)

// dropStartInterval makes a health check always run at its start_interval. It gets more
// retries, so that the service may still fail for just as long before it is unhealthy.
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
