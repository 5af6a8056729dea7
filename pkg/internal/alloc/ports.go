package alloc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

// PortRequest is all that the choice of a sandbox's host ports depends on.
type PortRequest struct {
	Branch   string
	Wanted   []names.Port
	Previous []names.Port
	Exact    int  // the nREPL's port from --port, or 0
	Original bool // take the Compose file's own ports
	// InUse reports whether a container or a program other than this sandbox has the port.
	InUse func(names.Port) bool
}

// Ports keeps each port where it was, or else takes its first free choice. claimed are other sandboxes' ports.
func Ports(request PortRequest, claimed []int) ([]names.Port, error) {
	if request.Exact != 0 && !slices.ContainsFunc(request.Wanted, func(port names.Port) bool { return port.NREPL }) {
		return nil, errors.New("--port sets the nREPL's port, but no service publishes ${NREPL_HOST_PORT}; leave the flag out")
	}
	taken := map[int]bool{}
	for _, port := range claimed {
		taken[port] = true
	}
	ports := slices.Clone(request.Wanted)
	for i := range ports {
		ports[i].Published = 0
	}
	take := func(port *names.Port, published int) bool {
		isTwins := slices.ContainsFunc(ports, func(other names.Port) bool { return other.IsTwin(*port) && other.Published == published })
		port.Published = published
		if taken[published] && !isTwins || request.InUse(*port) {
			port.Published = 0
			return false
		}
		taken[published] = true
		return true
	}
	// Ports with a fixed or former place go first, so that no new one takes that place.
	for i := range ports {
		port := &ports[i]
		previous := slices.IndexFunc(request.Previous, port.Same)
		switch {
		case port.NREPL && request.Exact != 0:
			if !take(port, request.Exact) {
				return nil, fmt.Errorf("port %d is in use or belongs to another sandbox; pass another --port, or leave it out", request.Exact)
			}
		case request.Original && port.Original != 0 && !port.Optional:
			if !take(port, port.Original) {
				return nil, fmt.Errorf("port %d of %s is in use or belongs to another sandbox; free it, or pass --original-ports=false",
					port.Original, port.Service)
			}
		case previous >= 0:
			take(port, request.Previous[previous].Published)
		}
	}
	// No new port takes the number that another has in the user's stack, or its addresses would be rewritten twice.
	for _, port := range ports {
		taken[port.Original] = true
	}
	for i := range ports {
		port := &ports[i]
		first, count := port.Range()
		twin := slices.IndexFunc(ports, port.IsTwin)
		if twin >= 0 && port.Published == 0 && ports[twin].Published != 0 {
			take(port, ports[twin].Published)
		}
		suitsTwin := func(published int) bool {
			return twin < 0 || ports[twin].Published != 0 || !request.InUse(names.Port{Protocol: ports[twin].Protocol, Published: published})
		}
		for n := 0; port.Published == 0; n++ {
			if choice := port.Choice(request.Branch, n); suitsTwin(choice) && take(port, choice) {
				break
			}
			if n == count {
				return nil, fmt.Errorf("every port from %d to %d is taken; free some with `docker sandbox clean`", first, first+count-1)
			}
		}
	}
	return ports, nil
}

// ClaimPorts chooses a sandbox's ports and reserves them, and says which had to move.
func (r *Registry) ClaimPorts(ctx context.Context, sandbox state.Record, request PortRequest) (ports []names.Port, err error) {
	err = r.updateClaim(ctx, sandbox, func(own *Claim, others []Claim) error {
		var claimed []int
		for _, other := range others {
			claimed = append(claimed, other.Ports...)
		}
		if ports, err = Ports(request, claimed); err != nil {
			return err
		}
		own.Ports = published(ports)
		return nil
	})
	for _, port := range ports {
		at := slices.IndexFunc(request.Previous, port.Same)
		if at >= 0 && request.Previous[at].Published != port.Published && port.Published != request.Exact {
			r.Events.For(sandbox.ID).Warn("port %d is taken now, so %s has moved to %d",
				request.Previous[at].Published, port.Service, port.Published)
		}
	}
	return ports, err
}

func published(ports []names.Port) (numbers []int) {
	for _, port := range ports {
		numbers = append(numbers, port.Published)
	}
	return numbers
}

// InUseByOthers returns a test of whether anyone but the sandbox has a port. running are the engine's
// containers. refused are ports that the engine has failed to publish, as on a machine that we cannot probe.
func InUseByOthers(sandbox state.Record, running []engine.Container, refused []int) func(names.Port) bool {
	owners := map[int]string{}
	for _, port := range refused {
		owners[port] = ""
	}
	for _, c := range running {
		for _, port := range c.Ports {
			owners[port] = c.Project
		}
	}
	return func(port names.Port) bool {
		if owner, published := owners[port.Published]; published {
			return owner != sandbox.Project
		}
		return !sandbox.Engine.Remote() && isBound(port)
	}
}

// isBound reports whether a program listens on a loopback port. It also tries to
// connect, since macOS and Windows let us bind beside a wildcard listener.
func isBound(port names.Port) bool {
	address := net.JoinHostPort(names.Loopback, strconv.Itoa(port.Published))
	succeeds := func(socket io.Closer, err error) bool { return err == nil && socket.Close() == nil }
	if port.Protocol == "udp" {
		return !succeeds(net.ListenPacket("udp4", address))
	}
	return !succeeds(net.Listen("tcp4", address)) || succeeds(net.DialTimeout("tcp4", address, 20*time.Millisecond))
}
