package forge

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/deadline"
)

const (
	maxRetries     = 4
	maxWait        = 65 * time.Minute // GitHub's quota is hourly
	replyTimeout   = 2 * time.Minute
	requestTimeout = 5 * time.Minute // with the whole reply, which may be a long log
	maxErrorBody   = 64 << 10
)

// transport signs the requests to the API, waits out rate limits and repeats reads that fail.
type transport struct {
	next   http.RoundTripper
	api    *url.URL
	kind   string
	login  credential
	notify func(string)
	sleep  func(context.Context, time.Duration) error
}

func newTransport(place location, login credential, notify func(string)) *transport {
	if notify == nil {
		notify = func(string) {}
	}
	next := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		TLSHandshakeTimeout: replyTimeout, ResponseHeaderTimeout: replyTimeout, IdleConnTimeout: time.Minute,
	}
	return &transport{next: next, api: place.api(), kind: place.kind, login: login, notify: notify, sleep: sleep}
}

// RoundTrip implements http.RoundTripper.
func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	// Our only GraphQL request is a query.
	isRead := request.Method == http.MethodGet || strings.HasSuffix(request.URL.Path, "/graphql")
	for attempt := 0; ; attempt++ {
		response, err := t.send(request, attempt)
		if attempt == maxRetries || err != nil && (!isRead || attempt > 0) {
			return response, err
		}
		wait, limited := time.Second<<attempt, false
		if err == nil {
			if limit := rateLimit(response, attempt); limit > 0 {
				wait, limited = limit, true
			} else if !isRead || response.StatusCode < 500 {
				return response, nil
			}
			_ = response.Body.Close()
		}
		if wait > maxWait {
			return nil, fmt.Errorf("the rate limit of %s lasts another %s; try again then", t.api.Host, wait)
		}
		if limited {
			t.notify(fmt.Sprintf("Waiting %s for the rate limit of %s", wait, t.api.Host))
		} else {
			t.notify(fmt.Sprintf("A request to %s failed; trying again in %s", t.api.Host, wait))
		}
		if err := t.sleep(request.Context(), wait); err != nil {
			return nil, err
		}
	}
}

func (t *transport) send(original *http.Request, attempt int) (response *http.Response, err error) {
	request := original.Clone(original.Context())
	if attempt > 0 && request.GetBody != nil {
		if request.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	switch {
	case request.URL.Scheme != t.api.Scheme || request.URL.Host != t.api.Host:
		// A redirect to another server gets no token.
	case t.kind == kindGitea && t.login.user != "":
		request.SetBasicAuth(t.login.user, t.login.secret) // takes a password as well as a token
	default:
		request.Header.Set("Authorization", "Bearer "+t.login.secret)
	}
	ctx, done := deadline.Wait{For: t.api.Host, Limit: requestTimeout, Advice: "run this again when it answers", Notify: t.notify}.Start(request.Context())
	if response, err = t.next.RoundTrip(request.WithContext(ctx)); err != nil {
		done()
		return nil, err
	}
	response.Body = watchedBody{ReadCloser: response.Body, done: done}
	return response, nil
}

// watchedBody is a reply whose wait lasts until it is closed.
type watchedBody struct {
	io.ReadCloser
	done func()
}

func (b watchedBody) Close() error {
	defer b.done()
	return b.ReadCloser.Close()
}

// rateLimit returns how long a reply asks us to wait, or 0 if it is not about a rate limit.
func rateLimit(response *http.Response, attempt int) time.Duration {
	header, status := response.Header, response.StatusCode
	spent := header.Get("X-RateLimit-Remaining") == "0"
	refused := status == http.StatusTooManyRequests ||
		status == http.StatusForbidden && (spent || header.Get("Retry-After") != "" || mentions(response, "rate limit")) ||
		spent && header.Get("X-RateLimit-Resource") == "graphql" && mentions(response, `"type":"rate_limit`)
	if !refused {
		return 0
	}
	if seconds, err := strconv.ParseInt(header.Get("Retry-After"), 10, 32); err == nil {
		return time.Duration(max(seconds, 1)) * time.Second
	}
	if reset, err := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64); err == nil && spent {
		now, err := http.ParseTime(header.Get("Date")) // our own clock may be off
		if err != nil {
			now = time.Now()
		}
		return max(time.Unix(reset, 0).Sub(now).Round(time.Second), 0) + time.Second
	}
	return time.Minute << attempt
}

// mentions looks for lower-case text at the start of a reply, and leaves the reply readable.
func mentions(response *http.Response, text string) bool {
	start, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody))
	response.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), response.Body), response.Body}
	return bytes.Contains(bytes.ToLower(start), []byte(text))
}

func sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(wait):
		return nil
	}
}
