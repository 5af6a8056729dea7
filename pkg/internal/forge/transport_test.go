package forge_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge/forgetest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge/gitea"
)

// retryCase is a server that fails a number of times, and what a call to it then does.
type retryCase struct {
	write         bool
	status, times int // with no status, there is no reply
	headers, body string

	waits, err string
	notices    int
}

func TestRetries(t *testing.T) {
	const spent = "X-RateLimit-Remaining=0 X-RateLimit-Reset="
	for name, c := range map[string]retryCase{
		"primary limit":       {status: 403, times: 1, headers: spent + "90", waits: "[1m31s]", notices: 1},
		"limit on a write":    {write: true, status: 429, times: 2, headers: "Retry-After=7", waits: "[7s 7s]", notices: 2},
		"secondary limit":     {status: 403, times: 2, body: "You have exceeded a secondary rate limit", waits: "[1m0s 2m0s]", notices: 2},
		"GraphQL limit":       {status: 200, times: 1, headers: spent + "9 X-RateLimit-Resource=graphql", waits: "[10s]", notices: 1},
		"limit for a day":     {status: 403, times: 1, headers: spent + "86399", waits: "[]", err: "lasts another 24h"},
		"passing failure":     {status: 502, times: 2, waits: "[1s 2s]", notices: 2},
		"lasting failure":     {status: 503, times: 9, body: "down", waits: "[1s 2s 4s 8s]", notices: 4, err: "down"},
		"failure of a write":  {write: true, status: 502, times: 1, body: "down", waits: "[]", err: "down"},
		"no reply once":       {times: 1, waits: "[1s]", notices: 1},
		"no reply at all":     {times: 9, waits: "[1s]", notices: 1, err: "of http://forge.test/o/r: cut off"},
		"no reply to a write": {write: true, times: 1, waits: "[]", err: "of http://forge.test/o/r: cut off"},
		"refusal with a leak": {status: 403, times: 1, body: "not for dummy-secret", waits: "[]", err: "not for ***"},
	} {
		for _, kind := range []string{"github", "gitea"} {
			t.Run(kind+" "+name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) { c.check(t, kind) })
			})
		}
	}
}

// check runs on synctest's clock, so the waits pass at once.
func (c retryCase) check(t *testing.T, kind string) {
	var waits []time.Duration
	var lastRequest time.Time
	server := roundTripper(func(r *http.Request) (*http.Response, error) {
		if !lastRequest.IsZero() {
			waits = append(waits, time.Since(lastRequest))
		}
		lastRequest = time.Now()
		if c.write {
			assert.Check(t, cmp.Contains(string(forgetest.Must(io.ReadAll(r.Body))(t)), "hello"))
		}
		return c.reply(r, len(waits))
	})
	notices := 0
	f := openOver(t, kind, server, func(string) { notices++ })

	var err error
	if c.write {
		err = f.AddComment(t.Context(), 1, "hello")
	} else {
		_, err = f.Issue(t.Context(), 1)
	}
	if c.err == "" {
		assert.NilError(t, err)
	} else {
		assert.ErrorContains(t, err, c.err)
	}
	assert.Equal(t, fmt.Sprint(waits), c.waits)
	assert.Equal(t, notices, c.notices)
}

func (c retryCase) reply(r *http.Request, retries int) (*http.Response, error) {
	w := httptest.NewRecorder()
	switch {
	case retries >= c.times:
		_, _ = io.WriteString(w, "{}")
	case c.status == 0:
		return nil, errors.New("cut off")
	default:
		w.Header().Set("Date", time.Unix(0, 0).UTC().Format(http.TimeFormat))
		for header := range strings.FieldsSeq(c.headers) {
			name, value, _ := strings.Cut(header, "=")
			w.Header().Set(name, value)
		}
		body := fmt.Sprintf(`{"message": %q}`, c.body)
		if c.status == http.StatusOK {
			body = `{"errors":[{"type":"RATE_LIMITED"}]}`
		}
		http.Error(w, body, c.status)
	}
	response := w.Result()
	response.Request = r
	return response, nil
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// openOver returns a forge whose requests go to network.
func openOver(t *testing.T, kindName string, network http.RoundTripper, notify func(string)) forge.Forge {
	t.Helper()
	kind, place, err := forges.Detect("http://forge.test/o/r", config.Forge{Type: kindName})
	assert.NilError(t, err)
	return forgetest.Must(kind.Open(forges.Connect(kind, place, forge.Credential{Secret: "dummy-secret"}, network, notify)))(t)
}

func TestInterruptEndsAWait(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) }))
	defer server.Close()
	t.Setenv("GITEA_TOKEN", "dummy")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	repo := forgetest.Checkout(t, server.URL+"/o/r")
	route := forges.Route(ctx, repo, "main", "", config.Forge{Type: "gitea"})
	f := forgetest.Must(forges.Open(ctx, repo, route, func(string) { cancel() }))(t)
	_, err := f.Issue(ctx, 1)
	assert.ErrorIs(t, err, context.Canceled)
}

// The clock is synctest's, and the connection a pipe, so the minutes pass at once.
func TestAReplyThatStallsIsAnnouncedAndEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		notices := make(chan string, 10)
		stalling := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
			client, server := net.Pipe()
			go func() {
				_, _ = http.ReadRequest(bufio.NewReader(server))
				_, _ = io.WriteString(server, "HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\n{")
			}()
			return client, nil
		}}
		_, err := openOver(t, "gitea", stalling, func(notice string) { notices <- notice }).Issue(t.Context(), 1)
		assert.ErrorContains(t, err, "gave up on forge.test")
		assert.Check(t, cmp.Contains(<-notices, "Still waiting for forge.test"))
	})
}

func TestAListThatIgnoresItsPageEnds(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `[{"number": 1}]`) }))
	defer server.Close()
	t.Setenv("GITEA_TOKEN", "dummy")
	f := forgetest.Open(t, gitea.Kind(), forgetest.Checkout(t, server.URL+"/o/r"), config.Forge{Type: "gitea"})
	_, err := f.OpenIssues(t.Context(), "")
	assert.ErrorContains(t, err, "the same page")
}

func TestUnattendedWorkWaitsOutAnOutage(t *testing.T) {
	offline := &net.OpError{Op: "dial", Err: errors.New("network is unreachable")}
	for name, c := range map[string]struct {
		write, attended bool
		failure         error // nil for HTTP 503
		lasts           time.Duration
		gaveUpAfter     string
	}{
		"a lost network":                {failure: offline, lasts: time.Hour},
		"a write that was never sent":   {write: true, failure: offline, lasts: time.Hour},
		"a failing server":              {lasts: time.Hour},
		"a write that may have arrived": {write: true, lasts: time.Hour, gaveUpAfter: "0s"},
		"someone is watching":           {attended: true, failure: offline, lasts: time.Hour, gaveUpAfter: "0s"},
		"it lasts a day":                {failure: offline, lasts: 24 * time.Hour, gaveUpAfter: "6h0m0s"},
	} {
		for _, kind := range []string{"github", "gitea"} {
			t.Run(kind+" "+name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					began := time.Now()
					f := openOver(t, kind, roundTripper(func(r *http.Request) (*http.Response, error) {
						if c.write {
							assert.Check(t, cmp.Contains(string(forgetest.Must(io.ReadAll(r.Body))(t)), "hello"))
						}
						switch {
						case time.Since(began) >= c.lasts:
							return retryCase{}.reply(r, 0)
						case c.failure != nil:
							return nil, c.failure
						}
						return retryCase{status: 503, times: 1}.reply(r, 0)
					}), func(string) {})
					ctx := forge.WaitOutOutages(t.Context(), func() bool { return !c.attended })
					var err error
					if c.write {
						err = f.AddComment(ctx, 1, "hello")
					} else {
						_, err = f.Issue(ctx, 1)
					}
					if c.gaveUpAfter == "" {
						assert.NilError(t, err)
						return
					}
					assert.Assert(t, err != nil)
					assert.Equal(t, time.Since(began).Round(time.Hour).String(), c.gaveUpAfter)
				})
			})
		}
	}
}
