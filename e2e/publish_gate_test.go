package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"gotest.tools/v3/assert"
)

// gate is a proxy with which a test picks a moment in the plugin's talk with the forge.
type gate struct {
	url  string
	rule atomic.Pointer[gateRule]
}

type gateRule struct {
	match  func(*http.Request) bool
	handle func(forward func()) // a request that is not forwarded gets HTTP 403
}

func newGate(t *testing.T, target string) *gate {
	t.Helper()
	address, err := url.Parse(target)
	assert.NilError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(address)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, err error) {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
	g := &gate{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		rule := g.rule.Load()
		if rule == nil || !rule.match(r) {
			proxy.ServeHTTP(w, r)
			return
		}
		// The reply is held back until the rule is done.
		status, recorder := http.StatusForbidden, httptest.NewRecorder()
		rule.handle(func() {
			proxy.ServeHTTP(recorder, r)
			status = recorder.Code
		})
		w.Header().Set("Content-Type", recorder.Header().Get("Content-Type"))
		w.Header()["Content-Encoding"] = recorder.Header()["Content-Encoding"]
		w.WriteHeader(status)
		_, _ = recorder.Body.WriteTo(w)
	}))
	t.Cleanup(server.Close)
	g.url = server.URL
	return g
}

// on replaces the rule. handle runs on the server's goroutines.
func (g *gate) on(match func(*http.Request) bool, handle func(forward func())) {
	g.rule.Store(&gateRule{match: match, handle: handle})
}

func (g *gate) open() { g.rule.Store(nil) }

// delivery is when a held request reaches the forge.
type delivery int

const (
	never delivery = iota
	atOnce
	onRelease
)

// hold leaves matching requests unanswered until release, and counts them.
func (g *gate) hold(t *testing.T, match func(*http.Request) bool, when delivery) (held *atomic.Int32, release func()) {
	held, released := &atomic.Int32{}, make(chan struct{})
	g.on(match, func(forward func()) {
		if when == atOnce {
			forward()
		}
		held.Add(1)
		select {
		case <-released:
		case <-t.Context().Done():
			return
		}
		if when == onRelease {
			forward()
		}
	})
	return held, func() {
		g.open()
		close(released)
	}
}

func isPush(r *http.Request) bool {
	return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/git-receive-pack") && r.Header.Get("Authorization") != ""
}

// isNewPull is false for the empty request with which the plugin tries its token.
func isNewPull(r *http.Request) bool {
	return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/pulls") && r.ContentLength != int64(len("{}"))
}
