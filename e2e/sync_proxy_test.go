package e2e

import (
	"io"
	"net"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"gotest.tools/v3/assert"
)

// A client writes a request's head at once and only after the last reply, so one read holds its first line.
var execRequest = regexp.MustCompile(`POST \S*/containers/\S+/exec HTTP/`)

// engineProxy is another address for the tests' engine, which measures what passes through.
type engineProxy struct {
	host         string // for DOCKER_HOST
	execs, bytes atomic.Int64
	flowing      sync.RWMutex
	// observe, if set before the first request, sees all data before it is passed on.
	observe func([]byte)
}

// newEngineProxy must come before initRepo, whose clean-up needs the proxy.
func newEngineProxy(t *testing.T, network, address string) *engineProxy {
	t.Helper()
	socket, isSocket := strings.CutPrefix(os.Getenv("DOCKER_HOST"), "unix://")
	assert.Assert(t, isSocket, "this test needs an engine on a Unix socket")
	listener, err := net.Listen(network, address)
	assert.NilError(t, err)
	t.Cleanup(func() { _ = listener.Close() })

	p := &engineProxy{host: network + "://" + listener.Addr().String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client, socket)
		}
	}()
	return p
}

func (p *engineProxy) serve(client net.Conn, socket string) {
	defer client.Close()
	engine, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
	if err != nil {
		return
	}
	defer engine.Close()
	go func() {
		_, _ = io.Copy(engine, io.TeeReader(client, p))
		// An exec's output goes on after its input has ended.
		_ = engine.CloseWrite()
	}()
	_, _ = io.Copy(client, io.TeeReader(engine, p))
}

func (p *engineProxy) Write(data []byte) (int, error) {
	p.flowing.RLock()
	defer p.flowing.RUnlock()
	if p.observe != nil {
		p.observe(data)
	}
	p.bytes.Add(int64(len(data)))
	p.execs.Add(int64(len(execRequest.FindAllIndex(data, -1))))
	return len(data), nil
}

// freeze makes the engine accept connections and answer nothing, as a stopped process does.
func (p *engineProxy) freeze() (thaw func()) {
	p.flowing.Lock()
	return sync.OnceFunc(p.flowing.Unlock)
}

// measure returns the execs that work creates, and the bytes that it moves either way.
func (p *engineProxy) measure(work func()) (execs, bytes int64) {
	execs, bytes = p.execs.Load(), p.bytes.Load()
	work()
	return p.execs.Load() - execs, p.bytes.Load() - bytes
}
