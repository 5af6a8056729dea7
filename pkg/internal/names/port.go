package names

import (
	"fmt"
	"hash/fnv"
	"regexp"
	"strings"
)

// Loopback is the only address that ports are published on: an nREPL runs any
// code that it is sent.
const Loopback = "127.0.0.1"

// Port is a service's port and the host's port that leads to it.
type Port struct {
	Service   string
	Target    int
	Published int
	Protocol  string
	NREPL     bool `json:"-"`
	Original  int  `json:"-"` // where the Compose file publishes it, or 0
	Optional  bool `json:"-"` // its service runs only when the user asks for it
}

// Same reports whether both lead to the same port of the same service.
func (p Port) Same(other Port) bool {
	return p.Service == other.Service && p.Target == other.Target && p.Protocol == other.Protocol
}

// Range returns the host's ports that p may be published on.
func (p Port) Range() (first, count int) {
	if p.NREPL {
		return 17000, 1000
	}
	return 20000, 10000
}

// Choice returns the nth choice of host port for branch, counting from 0.
func (p Port) Choice(branch string, n int) int {
	hash := fnv.New32a()
	fmt.Fprint(hash, branch)
	if !p.NREPL {
		fmt.Fprintf(hash, "\x00%s\x00%d/%s", p.Service, p.Target, p.Protocol)
	}
	first, count := p.Range()
	return first + (int(hash.Sum32()%uint32(count))+n)%count
}

var notWord = regexp.MustCompile(`\W`)

// Variable names the variable that holds the port's number on the host.
func (p Port) Variable() string {
	name := fmt.Sprintf("SANDBOX_PORT_%s_%d", strings.ToUpper(notWord.ReplaceAllString(p.Service, "_")), p.Target)
	if p.Protocol != "tcp" {
		name += "_" + strings.ToUpper(p.Protocol)
	}
	return name
}

// IsTwin reports whether both are one port of a service, over TCP and over UDP. A browser expects HTTP/3 at the same number.
func (p Port) IsTwin(other Port) bool {
	return p.Service == other.Service && p.Target == other.Target && p.Protocol != other.Protocol
}
