package forge

import (
	"bufio"
	"context"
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
)

func TestRetries(t *testing.T) {
	const spent = "X-RateLimit-Remaining=0 X-RateLimit-Reset="
	for name, c := range map[string]struct {
		write                  bool
		status, times, notices int
		headers, body          string
		waits, err             string
	}{
		"primary limit":       {status: 403, times: 1, headers: spent + "90", waits: "[1m31s]", notices: 1},
		"limit on a write":    {write: true, status: 429, times: 2, headers: "Retry-After=7", waits: "[7s 7s]", notices: 2},
		"secondary limit":     {status: 403, times: 2, body: "You have exceeded a secondary rate limit", waits: "[1m0s 2m0s]", notices: 2},
		"GraphQL limit":       {status: 200, times: 1, headers: spent + "9 X-RateLimit-Resource=graphql", waits: "[10s]", notices: 1},
		"limit for a day":     {status: 403, times: 1, headers: spent + "86399", waits: "[]", err: "lasts another 24h"},
		"passing failure":     {status: 502, times: 2, waits: "[1s 2s]", notices: 2},
		"lasting failure":     {status: 503, times: 9, body: "down", waits: "[1s 2s 4s 8s]", notices: 4, err: "down"},
		"failure of a write":  {write: true, status: 502, times: 1, body: "down", waits: "[]", err: "down"},
		"refusal with a leak": {status: 403, times: 1, body: "not for dummy-secret", waits: "[]", err: "not for ***"},
	} {
		for _, kind := range []string{kindGitHub, kindGitea} {
			t.Run(kind+" "+name, func(t *testing.T) {
				left := c.times
				server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if body, _ := io.ReadAll(r.Body); c.write {
						assert.Check(t, cmp.Contains(string(body), "hello"))
					}
					if left--; left < 0 {
						_, _ = io.WriteString(w, "{}")
						return
					}
					w.Header().Set("Date", time.Unix(0, 0).UTC().Format(http.TimeFormat))
					for header := range strings.FieldsSeq(c.headers) {
						name, value, _ := strings.Cut(header, "=")
						w.Header().Set(name, value)
					}
					reply := fmt.Sprintf(`{"message": %q}`, c.body)
					if c.status == http.StatusOK {
						reply = `{"errors":[{"type":"RATE_LIMITED"}]}`
					}
					http.Error(w, reply, c.status)
				}))
				defer server.Close()
				var waits []time.Duration
				notices, login := 0, credential{secret: "dummy-secret"}
				place := must(detect(server.URL+"/o/r", config.Forge{Type: kind}))(t)
				retrying := newTransport(place, login, func(string) { notices++ })
				retrying.sleep = func(_ context.Context, wait time.Duration) error {
					waits = append(waits, wait)
					return nil
				}
				conn := connection{place, login, &http.Client{Transport: retrying}}
				f := map[string]Forge{kindGitHub: must(newGitHub(conn))(t), kindGitea: &giteaForge{conn}}[kind]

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
			})
		}
	}
}

func TestInterruptEndsAWait(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) }))
	defer server.Close()
	t.Setenv("GITEA_TOKEN", "dummy")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	f := must(Open(ctx, checkout(t, server.URL+"/o/r"), "origin", config.Forge{Type: kindGitea}, func(string) { cancel() }))(t)
	_, err := f.Issue(ctx, 1)
	assert.ErrorIs(t, err, context.Canceled)
}

// The clock is synctest's, and the connection a pipe, so the minutes pass at once.
func TestAReplyThatStallsIsAnnouncedAndEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		notices := make(chan string, 10)
		place, login := must(detect("http://forge.test/o/r", config.Forge{Type: kindGitea}))(t), credential{secret: "dummy"}
		stalling := newTransport(place, login, func(notice string) { notices <- notice })
		stalling.next = &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
			client, server := net.Pipe()
			go func() {
				_, _ = http.ReadRequest(bufio.NewReader(server))
				_, _ = io.WriteString(server, "HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\n{")
			}()
			return client, nil
		}}
		_, err := (&giteaForge{connection{place, login, &http.Client{Transport: stalling}}}).Issue(t.Context(), 1)
		assert.ErrorContains(t, err, "gave up on forge.test")
		assert.Check(t, cmp.Contains(<-notices, "Still waiting for forge.test"))
	})
}

func TestAListThatIgnoresItsPageEnds(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `[{"number": 1}]`) }))
	defer server.Close()
	t.Setenv("GITEA_TOKEN", "dummy")
	f := must(Open(t.Context(), checkout(t, server.URL+"/o/r"), "origin", config.Forge{Type: kindGitea}, nil))(t)
	_, err := f.OpenIssues(t.Context(), "")
	assert.ErrorContains(t, err, "the same page")
}
