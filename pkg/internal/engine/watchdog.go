package engine

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/client"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
)

// An engine that has frozen accepts connections and never answers. A healthy one may also
// take any time over a call, so calls have no time limit. Pings tell the two cases apart.
const (
	pingInterval = 2 * time.Second
	// The limits count intervals and not clock time, since this process may itself be suspended for any time.
	intervalsToWarn   = 5
	intervalsToGiveUp = 15
	silenceLimit      = intervalsToGiveUp * pingInterval
)

// FrozenError is how every call ends once we have given up on the engine.
type FrozenError struct{ Host string }

func (e *FrozenError) Error() string {
	return fmt.Sprintf("the engine at %s has not answered for %v; restart Docker and run this again, "+
		"as the sandbox's work is still in its volumes", e.Host, silenceLimit)
}

// watchdog ends every call to an engine that has stopped answering, until it answers again.
type watchdog struct {
	host string
	ping func(context.Context) error
	warn func(format string, args ...any)

	mu        sync.Mutex
	answering context.Context // ends when we give up
	giveUp    context.CancelCauseFunc
}

func newWatchdog(host string, ping func(context.Context) error, events event.Reporter) *watchdog {
	w := &watchdog{host: host, ping: ping, warn: events.Warn}
	w.answering, w.giveUp = context.WithCancelCause(context.Background())
	return w
}

// run pings once for each tick, unless a ping is still waiting.
func (w *watchdog) run(ticks <-chan time.Time) {
	for range ticks {
		// A ping that fails counts as an answer, since the other calls then fail without our help.
		ctx, abandon := context.WithCancel(context.WithValue(context.Background(), unguarded{}, true))
		answered := make(chan struct{})
		go func() {
			_ = w.ping(ctx)
			close(answered)
		}()
		w.await(answered, ticks)
		abandon()
	}
}

func (w *watchdog) await(answered <-chan struct{}, ticks <-chan time.Time) {
	for waited := 1; waited < intervalsToGiveUp; waited++ {
		if waited == intervalsToWarn && w.current().Err() == nil {
			w.warn("the engine at %s does not answer; waiting for it for up to %v", w.host, silenceLimit)
		}
		select {
		case <-answered:
			w.resume()
			return
		case <-ticks:
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.giveUp(&FrozenError{Host: w.host})
}

func (w *watchdog) current() context.Context {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.answering
}

func (w *watchdog) resume() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.answering.Err() != nil {
		w.answering, w.giveUp = context.WithCancelCause(context.Background())
	}
}

// guard returns a context that also ends when we give up.
func (w *watchdog) guard(ctx context.Context) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	answering := w.current()
	stop := context.AfterFunc(answering, func() { cancel(context.Cause(answering)) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// unguarded is the context key of our own pings.
type unguarded struct{}

// guardedTransport puts a client's requests, and so Compose's, under a watchdog.
type guardedTransport struct {
	next     http.RoundTripper
	watchdog *watchdog
}

func (t guardedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Context().Value(unguarded{}) != nil {
		return t.next.RoundTrip(request)
	}
	ctx, release := t.watchdog.guard(request.Context())
	response, err := t.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		release()
		return nil, err
	}
	response.Body = releasingBody{ReadCloser: response.Body, release: release}
	return response, nil
}

type releasingBody struct {
	io.ReadCloser
	release func()
}

func (b releasingBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}

// watchClient puts all later requests of api under a new watchdog, which lasts as long as the process.
func watchClient(api client.APIClient, host string, events event.Reporter) (*watchdog, error) {
	w := newWatchdog(host, func(ctx context.Context) error {
		_, err := api.Ping(ctx)
		return err
	}, events)
	if concrete, ok := api.(*client.Client); ok {
		guarded := concrete.HTTPClient()
		guarded.Transport = guardedTransport{next: guarded.Transport, watchdog: w}
		if err := client.WithHTTPClient(guarded)(concrete); err != nil {
			return nil, err
		}
	}
	go w.run(time.Tick(pingInterval))
	return w, nil
}

// attach opens a process's streams. The client does that outside its transport, and obeys no context meanwhile.
func (e *Engine) attach(ctx context.Context, open func() (types.HijackedResponse, error)) (types.HijackedResponse, error) {
	guarded, release := e.watchdog.guard(ctx)
	defer release()
	type outcome struct {
		connection types.HijackedResponse
		err        error
	}
	opened := make(chan outcome, 1)
	go func() {
		connection, err := open()
		opened <- outcome{connection, err}
	}()
	select {
	case result := <-opened:
		return result.connection, result.err
	case <-guarded.Done():
		go func() {
			if late := <-opened; late.err == nil {
				late.connection.Close()
			}
		}()
		return types.HijackedResponse{}, cmp.Or(ctx.Err(), context.Cause(guarded))
	}
}
