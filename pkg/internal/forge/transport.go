package forge

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/company"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/deadline"
)

const (
	maxRetries     = 4
	maxWait        = 65 * time.Minute // GitHub's quota is hourly
	replyTimeout   = 2 * time.Minute
	requestTimeout = 5 * time.Minute // with the whole reply, which may be a long log
	maxErrorBody   = 64 << 10
)

// retryingTransport waits out rate limits, and repeats reads that fail.
type retryingTransport struct {
	next       http.RoundTripper
	host       string        // the API's, for messages
	firstPause time.Duration // after a failed read; it doubles with each retry
	notify     func(string)
}

// RoundTrip implements http.RoundTripper.
func (t retryingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	// The library tells a policy neither the request nor the attempt, so each request has a policy of its own.
	policy := &retryPolicy{transport: t, isRead: isRead(request)}
	retrying := retryablehttp.RoundTripper{Client: &retryablehttp.Client{
		HTTPClient: &http.Client{
			Transport: t.next,
			// The caller's client follows redirects, and so each step has its own retries.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		RetryMax:     maxRetries,
		CheckRetry:   policy.shouldRetry,
		Backoff:      func(_, _ time.Duration, _ int, _ *http.Response) time.Duration { return policy.pause },
		ErrorHandler: func(_ *http.Response, err error, _ int) (*http.Response, error) { return nil, err },
	}}
	return retrying.RoundTrip(request.Clone(request.Context())) // it replaces the request's body
}

// retryPolicy decides whether one request is sent again, and when.
type retryPolicy struct {
	transport retryingTransport
	isRead    bool
	retries   int           // so far
	pause     time.Duration // before the next one
}

func (p *retryPolicy) shouldRetry(_ context.Context, response *http.Response, err error) (bool, error) {
	// A request that got no reply is repeated only if it is a read, and only once.
	if p.retries == maxRetries || err != nil && (!p.isRead || p.retries > 0) {
		return false, nil
	}
	var limit time.Duration
	if err == nil {
		limit = rateLimit(response, p.retries)
		if limit == 0 && (!p.isRead || response.StatusCode < http.StatusInternalServerError) {
			return false, nil
		}
		_ = response.Body.Close() // the library would first read it, and it may have stalled
	}
	t := p.transport
	switch {
	case limit > maxWait:
		return false, fmt.Errorf("the rate limit of %s lasts another %s; try again then", t.host, limit)
	case limit > 0:
		p.pause = limit
		t.notify(fmt.Sprintf("Waiting %s for the rate limit of %s", p.pause, t.host))
	default:
		p.pause = t.firstPause << p.retries
		t.notify(fmt.Sprintf("A request to %s failed; trying again in %s", t.host, p.pause))
	}
	p.retries++
	return true, nil
}

// signingTransport adds the login to each request to the API, and limits how long a request may take.
type signingTransport struct {
	next      http.RoundTripper
	api       *url.URL
	login     Credential
	basicAuth bool // see Kind
	notify    func(string)
}

// RoundTrip implements http.RoundTripper.
func (t signingTransport) RoundTrip(original *http.Request) (*http.Response, error) {
	wait := deadline.Wait{For: t.api.Host, Limit: requestTimeout, Advice: "run this again when it answers", Notify: t.notify}
	ctx, done := wait.Start(original.Context())
	request := original.Clone(ctx)
	switch {
	case request.URL.Scheme != t.api.Scheme || request.URL.Host != t.api.Host:
		// A redirect to another server gets no token.
	case t.basicAuth && t.login.User != "":
		request.SetBasicAuth(t.login.User, t.login.Secret)
	default:
		request.Header.Set("Authorization", "Bearer "+t.login.Secret)
	}
	response, err := t.next.RoundTrip(request)
	if err != nil {
		done()
		return nil, err
	}
	response.Body = watchedBody{ReadCloser: response.Body, done: done}
	return response, nil
}

func networkTransport(user config.User) (*http.Transport, error) {
	transport, err := company.HTTPTransport(config.Config{User: user})
	if err != nil {
		return nil, err
	}
	transport.TLSHandshakeTimeout, transport.ResponseHeaderTimeout = replyTimeout, replyTimeout
	transport.IdleConnTimeout = time.Minute
	return transport, nil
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
