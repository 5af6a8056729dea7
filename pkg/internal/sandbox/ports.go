package sandbox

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
)

// allocator chooses a sandbox's host ports.
type allocator struct {
	branch   string
	previous []names.Port
	exact    int          // the nREPL's port from --port, or 0
	original bool         // take the Compose file's own ports
	recorded map[int]bool // for other sandboxes
	inUse    func(names.Port) bool
}

// allocate keeps each port where it was, or else takes its first free choice.
func (a allocator) allocate(wanted []names.Port) ([]names.Port, error) {
	if a.exact != 0 && !slices.ContainsFunc(wanted, func(port names.Port) bool { return port.NREPL }) {
		return nil, errors.New("--port sets the nREPL's port, but no service publishes ${NREPL_HOST_PORT}; leave the flag out")
	}
	ports := slices.Clone(wanted)
	take := func(port *names.Port, published int) bool {
		if port.Published = published; a.recorded[published] || a.inUse(*port) {
			port.Published = 0
			return false
		}
		a.recorded[published] = true
		return true
	}
	for i := range ports {
		port := &ports[i]
		port.Published = 0
		if port.NREPL && a.exact != 0 {
			if !take(port, a.exact) {
				return nil, fmt.Errorf("port %d is in use or belongs to another sandbox; pass another --port, or leave it out", a.exact)
			}
		} else if a.original && port.Original != 0 {
			if !take(port, port.Original) {
				return nil, fmt.Errorf("port %d of %s is in use or belongs to another sandbox; free it, or pass --original-ports=false", port.Original, port.Service)
			}
		} else if n := slices.IndexFunc(a.previous, port.Same); n >= 0 {
			take(port, a.previous[n].Published)
		}
	}
	for i := range ports {
		port := &ports[i]
		first, count := port.Range()
		for n := 0; port.Published == 0 && !take(port, port.Choice(a.branch, n)); n++ {
			if n == count {
				return nil, fmt.Errorf("every port from %d to %d is taken; free some with `docker sandbox clean`", first, first+count-1)
			}
		}
	}
	return ports, nil
}

// allocatePorts records ports for the sandbox, and says which had to move.
func (l *launch) allocatePorts(ctx context.Context) error {
	running, err := l.engine.RunningContainers(ctx)
	if err != nil {
		return err
	}
	s, wanted, exact := l.Sandbox, l.model.WantedPorts(), int(l.options.Port)
	owners := map[int]string{}
	for _, port := range l.busyPorts {
		owners[port] = ""
	}
	for _, c := range running {
		for _, port := range c.Ports {
			owners[port] = c.Project
		}
	}
	if original := l.options.OriginalPorts; original != nil && *original != s.OriginalPorts {
		s.OriginalPorts, s.Ports = *original, slices.DeleteFunc(s.Ports, func(port names.Port) bool { return port.Published != s.NREPLPort })
	}
	a := allocator{branch: s.Branch, previous: s.Ports, original: s.OriginalPorts, exact: exact, recorded: map[int]bool{}, inUse: func(port names.Port) bool {
		if owner, published := owners[port.Published]; published {
			return owner != s.Project
		}
		return !s.Engine.Remote() && isBound(port)
	}}
	return s.updateClaim(ctx, func(own *claim, others []claim) (err error) {
		for _, other := range others {
			for _, port := range other.Ports {
				a.recorded[port] = true
			}
		}
		if s.Ports, err = a.allocate(wanted); err != nil {
			return err
		}
		own.Ports, s.NREPLPort = nil, 0
		for _, port := range s.Ports {
			if own.Ports = append(own.Ports, port.Published); port.NREPL {
				s.NREPLPort = port.Published
			}
			if n := slices.IndexFunc(a.previous, port.Same); n >= 0 && a.previous[n].Published != port.Published && port.Published != exact {
				s.Events.Warn("port %d is taken now, so %s has moved to %d", a.previous[n].Published, port.Service, port.Published)
			}
		}
		return nil
	})
}

// applyAvoidingBusyPorts tries again when a port turns out to be taken, as on a
// remote engine's machine, whose ports cannot be probed from here.
func (l *launch) applyAvoidingBusyPorts(ctx context.Context) error {
	for {
		err := l.apply(ctx)
		port, busy := engine.BusyPort(err)
		if !busy || slices.Contains(l.busyPorts, port) || len(l.busyPorts) == 5 {
			return err
		}
		l.busyPorts, l.branch = append(l.busyPorts, port), nil
		if err := l.allocatePorts(ctx); err != nil {
			return err
		}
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
