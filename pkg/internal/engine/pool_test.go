package engine

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/docker/cli/cli/command"
	"github.com/docker/cli/cli/context/docker"
	"github.com/docker/docker/client"
	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
)

// testCLI is as much of Docker's CLI as a pool needs to reach its current engine.
type testCLI struct {
	command.Cli
	api *client.Client
}

func (c testCLI) Client() client.APIClient { return c.api }
func (testCLI) CurrentContext() string     { return command.DefaultContextName }

func (c testCLI) DockerEndpoint() docker.Endpoint {
	return docker.Endpoint{EndpointMeta: docker.EndpointMeta{Host: c.api.DaemonHost()}}
}

func poolFor(t *testing.T, options ...client.Opt) *Pool {
	t.Helper()
	api, err := client.NewClientWithOpts(options...)
	assert.NilError(t, err)
	return &Pool{CLI: testCLI{api: api}}
}

// scriptedPool returns a pool whose current engine is a server that runs handler.
func scriptedPool(t *testing.T, handler http.HandlerFunc) *Pool {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return poolFor(t, client.WithHost("tcp://"+server.Listener.Addr().String()))
}

// silentPool returns a pool whose engine accepts connections and never answers, and a count of the connections.
// They are pipes, so that synctest's clock can advance.
func silentPool(t *testing.T) (*Pool, *atomic.Int32) {
	t.Helper()
	var dials atomic.Int32
	transport := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		dials.Add(1)
		ours, theirs := net.Pipe()
		go func() { _, _ = io.Copy(io.Discard, theirs) }()
		return ours, nil
	}}
	return poolFor(t, client.WithHost("tcp://engine.test:1"), client.WithHTTPClient(&http.Client{Transport: transport})), &dials
}

func TestPoolKeepsOnlyAConnectionThatSucceeded(t *testing.T) {
	var up atomic.Bool
	pool := scriptedPool(t, func(w http.ResponseWriter, _ *http.Request) {
		if !up.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	_, err := pool.Connect(t.Context(), pool.Current())
	assert.ErrorContains(t, err, "no Docker engine answers at tcp://")

	up.Store(true)
	first, err := pool.Connect(t.Context(), pool.Current())
	assert.NilError(t, err)

	up.Store(false)
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	for range 20 { // a select between two ready cases would fail half of them
		again, err := pool.Connect(interrupted, pool.Current())
		assert.NilError(t, err)
		assert.Equal(t, again, first)
	}
}

func TestPoolForLogSharesTheConnection(t *testing.T) {
	pool := scriptedPool(t, func(http.ResponseWriter, *http.Request) {})
	var log strings.Builder
	logged, err := pool.ForLog(event.Reporter{}.ToLog(&log)).Connect(t.Context(), pool.Current())
	assert.NilError(t, err)
	direct, err := pool.Connect(t.Context(), pool.Current())
	assert.NilError(t, err)
	assert.Equal(t, logged.watchdog, direct.watchdog)

	_, err = io.WriteString(logged.progress(), "pulling")
	assert.NilError(t, err)
	assert.Equal(t, log.String(), "pulling")
}

func TestASilentEngineIsWaitedForOnceAndTriedAgainLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool, dials := silentPool(t)
		connect := func() {
			_, err := pool.Connect(t.Context(), pool.Current())
			assert.Check(t, err != nil && strings.Contains(err.Error(), "no Docker engine answers"), err)
		}
		began := time.Now()
		var callers sync.WaitGroup
		for range 3 {
			callers.Go(connect)
		}
		callers.Wait()
		connect()
		assert.Equal(t, time.Since(began), connectTimeout)
		assert.Equal(t, dials.Load(), int32(1))

		time.Sleep(connectTimeout + time.Second)
		connect()
		assert.Equal(t, dials.Load(), int32(2))
	})
}

func TestOneCallersCancellationDoesNotFailAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool, dials := silentPool(t)
		connect := func() (context.CancelFunc, <-chan error) {
			ctx, cancel := context.WithCancel(t.Context())
			result := make(chan error, 1)
			go func() {
				_, err := pool.Connect(ctx, pool.Current())
				result <- err
			}()
			synctest.Wait()
			return cancel, result
		}
		cancelFirst, first := connect()
		cancelSecond, second := connect()
		cancelThird, third := connect()

		cancelThird()
		assert.ErrorIs(t, <-third, context.Canceled)
		assert.Equal(t, dials.Load(), int32(1))

		cancelFirst()
		assert.ErrorIs(t, <-first, context.Canceled)
		synctest.Wait()
		assert.Equal(t, len(second), 0)
		assert.Equal(t, dials.Load(), int32(2))

		cancelSecond()
		assert.ErrorIs(t, <-second, context.Canceled)
	})
}
