package state

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// frontEndNames are the usual names of the service that a person visits, the likeliest first.
var frontEndNames = []string{"proxy", "nginx", "caddy", "frontend", "web", "ui", "client", "app", names.Workspace, "server", "api", "backend"}

// PortToOpen returns a port of service or, for "", of the one that looks most like the app.
func (r Record) PortToOpen(service string) (names.Port, error) {
	ports := r.StartedPorts()
	if service != "" {
		ports = slices.DeleteFunc(slices.Clone(r.Ports), func(port names.Port) bool { return port.Service != service })
	}
	ports = slices.DeleteFunc(ports, func(port names.Port) bool {
		_, isWeb := r.URL(port)
		return !isWeb
	})
	if len(ports) == 0 {
		who := fmt.Sprintf("sandbox %q", r.Branch)
		if service != "" {
			who = fmt.Sprintf("service %q", service)
		}
		return names.Port{}, fmt.Errorf("%s publishes no port for a browser; see `docker sandbox port %s`, "+
			"or list an app that is started in the workspace under `workspace.ports` in %s", who, text.Quote(r.Branch), config.FileName)
	}
	rank := func(port names.Port) uint { return uint(slices.Index(frontEndNames, port.Service)) } // any other name comes last
	return slices.MinFunc(ports, func(a, b names.Port) int { return cmp.Compare(rank(a), rank(b)) }), nil
}
