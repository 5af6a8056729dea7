package launcher

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/tunnel"
)

type pipeEngine interface {
	ExecUntilInputEnds(ctx context.Context, containerID string, p engine.Process) error
}

// pipeTo leads to a port or a socket in the container of a built-in agent.
func pipeTo(e pipeEngine, containerID, target string) tunnel.Pipe {
	return func(ctx context.Context, stream io.ReadWriter) error {
		process := engine.Process{Args: []string{layerNode, "/opt/agent/pipe.js", target}, Stdin: stream, Stdout: stream}
		return e.ExecUntilInputEnds(ctx, containerID, process)
	}
}

// tunnelName returns a new name for the socket, or "" if the agent calls nothing through the host.
// All of a sandbox's agents share one space of such names.
func (s *Session) tunnelName() string {
	if len(s.credentials.Routes) == 0 {
		return ""
	}
	return "docker-sandbox-" + rand.Text()
}

// serveTunnel passes on the calls that an agent makes through the socket, until ctx ends.
func (s *Session) serveTunnel(ctx context.Context, containerID, socket string) {
	proxy := tunnel.Proxy{Routes: s.credentials.Routes, Transport: s.transport}
	tunnel.Serve(ctx, pipeTo(s.engine, containerID, socket), proxy)
}

// browserReturn takes the browser from the host's localhost to an agent's login.
type browserReturn struct {
	port     int
	loopback *tunnel.Loopback // nil if there is none
	obstacle string           // why not, for an agent that needs one
}

func listenForBrowser(chosen *agent.Adapter) browserReturn {
	b := browserReturn{port: chosen.LoginPort()}
	if b.port == 0 {
		return b
	}
	var err error
	if b.loopback, err = tunnel.Listen(b.port); err != nil {
		b.obstacle = fmt.Sprintf("another program has port %d of localhost", b.port)
	} else if os.Getenv("SSH_CONNECTION") != "" { // the port stays open, for a user who forwards it
		b.obstacle = "your browser is at the other end of SSH"
	}
	return b
}

func (b browserReturn) forward(ctx context.Context, e pipeEngine, containerID string) {
	if b.loopback != nil {
		b.loopback.Forward(ctx, pipeTo(e, containerID, strconv.Itoa(b.port)))
	}
}

func (b browserReturn) close() {
	if b.loopback != nil {
		b.loopback.Close()
	}
}
