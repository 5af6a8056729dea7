// Package engine is the only caller of the Compose service and the Engine API.
package engine

import (
	"github.com/docker/cli/cli/command"
	"github.com/docker/docker/api/types/versions"
	"github.com/docker/docker/client"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
)

// Engine is a connection to one engine.
type Engine struct {
	cli      command.Cli
	api      client.APIClient
	events   event.Reporter
	logOnly  bool // it prints only to events; see Pool.ForLog
	watchdog *watchdog
	proxy    *knownProxy
}

// Host returns the address at which the engine was reached.
func (e *Engine) Host() string { return e.cli.DockerEndpoint().Host }

// HasStartInterval reports whether the engine can check a starting container's health more often.
func (e *Engine) HasStartInterval() bool {
	return versions.GreaterThanOrEqualTo(e.api.ClientVersion(), "1.44")
}

// HasSubpaths reports whether the engine can mount a folder of a volume.
func (e *Engine) HasSubpaths() bool {
	return versions.GreaterThanOrEqualTo(e.api.ClientVersion(), "1.45")
}
