package workspace

import (
	"context"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/timezone"
)

// The user's time zone is given to each process, and not to the workspace's
// container, which would have to be made anew whenever the user travels.

// recordZoneSupport asks through the exec of a sync, so it costs the engine nothing.
func (l *Link) recordZoneSupport(ctx context.Context, syncer *gitsync.Syncer) error {
	support, answered := syncer.ZoneSupport(ctx, timezone.Host().Name)
	if known := l.Record().Zone; !answered || known != nil && *known == support {
		return nil
	}
	return l.sandbox.Update(ctx, func(record *state.Record) { record.Zone = &support })
}

// InUsersZone returns process with the user's time zone, if it is for the workspace or an agent beside it.
// Other services keep the zone that their definition gives them.
func (l *Link) InUsersZone(service string, process engine.Process) engine.Process {
	if service == names.Workspace {
		process.Env = slices.Concat(timezone.Host().Variables(l.Record().Zone), process.Env)
	}
	return process
}
