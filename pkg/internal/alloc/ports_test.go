package alloc

import (
	"net"
	"slices"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

func TestAllocate(t *testing.T) {
	const first = 17220 // of branch "a"
	repl := names.Port{Service: "repl", Target: 7888, Protocol: "tcp", NREPL: true}
	for name, c := range map[string]struct {
		previous, exact int
		recorded, inUse []int
		want            int
		refusal         string
	}{
		"first choice":        {want: first},
		"past taken ports":    {recorded: []int{first}, inUse: []int{first + 1}, want: first + 2},
		"stays where it was":  {previous: 17500, want: 17500},
		"moves when taken":    {previous: 17500, inUse: []int{17500}, want: first},
		"exact over previous": {previous: 17500, exact: 9000, want: 9000},
		"exact in use":        {exact: 9000, inUse: []int{9000}, refusal: "port 9000 is in use"},
		"exact is another's":  {exact: 9000, recorded: []int{9000}, refusal: "belongs to another sandbox"},
		"wraps around":        {inUse: span(first, 17999), want: 17000},
		"last one free":       {inUse: append(span(17000, first-2), span(first, 17999)...), want: first - 1},
		"none free":           {inUse: span(17000, 17999), refusal: "every port from 17000 to 17999 is taken"},
	} {
		t.Run(name, func(t *testing.T) {
			request := PortRequest{Branch: "a", Wanted: []names.Port{repl}, Exact: c.exact, InUse: func(p names.Port) bool { return slices.Contains(c.inUse, p.Published) }}
			if c.previous != 0 {
				request.Previous = []names.Port{repl}
				request.Previous[0].Published = c.previous
			}
			ports, err := Ports(request, c.recorded)
			if c.refusal != "" {
				assert.ErrorContains(t, err, c.refusal)
				return
			}
			assert.NilError(t, err)
			assert.Equal(t, ports[0].Published, c.want)
		})
	}
}

func span(first, last int) (ports []int) {
	for port := first; port <= last; port++ {
		ports = append(ports, port)
	}
	return ports
}

func TestNewPortYieldsToAKeptOne(t *testing.T) {
	added := names.Port{Service: "web", Target: 80, Protocol: "tcp"}
	kept := names.Port{Service: "db", Target: 5432, Protocol: "tcp", Published: added.Choice("a", 0)}
	ports, err := Ports(PortRequest{Branch: "a", Wanted: []names.Port{added, kept}, Previous: []names.Port{kept}, InUse: noneInUse}, nil)
	assert.NilError(t, err)
	added.Published = added.Choice("a", 1)
	assert.DeepEqual(t, ports, []names.Port{added, kept})
}

func TestExactPortNeedsAnNREPL(t *testing.T) {
	_, err := Ports(PortRequest{Exact: 9000}, nil)
	assert.ErrorContains(t, err, "no service publishes ${NREPL_HOST_PORT}")
}

func TestListenerCountsAsBound(t *testing.T) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.ParseIP(names.Loopback)})
	assert.NilError(t, err)
	defer listener.Close()
	address, ok := listener.Addr().(*net.TCPAddr)
	assert.Assert(t, ok)
	assert.Assert(t, isBound(names.Port{Protocol: "tcp", Published: address.Port}))
}

func noneInUse(names.Port) bool { return false }

func TestAPortOverTCPAndUDPGetsOneNumber(t *testing.T) {
	tcp := names.Port{Service: "proxy", Target: 443, Protocol: "tcp", Original: 443}
	udp := tcp
	udp.Protocol = "udp"
	// Its first choice is free for TCP only.
	inUse := func(port names.Port) bool { return port.Protocol == "udp" && port.Published == tcp.Choice("topic", 0) }
	for original, want := range map[bool]int{false: tcp.Choice("topic", 1), true: 443} {
		ports, err := Ports(PortRequest{Branch: "topic", Wanted: []names.Port{tcp, udp}, Original: original, InUse: inUse}, nil)
		assert.NilError(t, err)
		assert.DeepEqual(t, published(ports), []int{want, want})
	}
}

func TestAHostnameIsUniqueAmongTheUsersSandboxes(t *testing.T) {
	sandbox := state.Record{Identity: state.Identity{ID: "fix-login-0a1b2c3d", Branch: "Fix/Login"}}
	var taken []string
	for range 3 {
		taken = append(taken, Hostname("/code/shop", sandbox, taken))
	}
	assert.DeepEqual(t, taken, []string{"fix-login", "fix-login-shop", sandbox.ID})
}
