package start

import (
	"slices"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// firstLook is the sandbox's containers as planning found them. A list of containers is the engine's
// slowest answer, so a start that asks no question goes on with this one.
type firstLook struct {
	containers []engine.Container
	time       time.Time
	// exec is begun if the workspace is running.
	exec workspace.EarlyExec
}

func (f firstLook) isRecent() bool { return time.Since(f.time) < 500*time.Millisecond }

// holdsAllPorts reports whether the sandbox's own containers publish all that it wants, so that no other can.
func (f firstLook) holdsAllPorts(record state.Record, request Request, wanted []names.Port) bool {
	if request.Port != 0 || request.OriginalPorts != nil {
		return false
	}
	return !slices.ContainsFunc(wanted, func(port names.Port) bool {
		at := slices.IndexFunc(record.Ports, func(held names.Port) bool {
			return held.Service == port.Service && held.Target == port.Target && held.Protocol == port.Protocol
		})
		return at < 0 || !slices.ContainsFunc(f.containers, func(c engine.Container) bool {
			return c.Running && slices.Contains(c.Ports, record.Ports[at].Published)
		})
	})
}
