package tunnel

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
)

// Placeholder stands for the tunnel's end in the container, until launch.js has a port for it.
const Placeholder = "127.0.0.1:0"

// maxRequest is the largest call, in bytes. It is held in memory, since a signature covers all of it.
const maxRequest = 64 << 20

var noLog = log.New(io.Discard, "", 0)

// Route is the way to one model API.
type Route struct {
	// Name is the first element of the paths that lead here.
	Name string
	// Target returns the address for a call, or "" for one that a sandbox may not make. The path is escaped.
	Target func(method, path string) string
	// Keys has the real key for each placeholder that the agent may send.
	Keys map[string]string
	// Header is set on each request.
	Header http.Header
	// Signer, if set, adds the host's credentials.
	Signer Signer
}

// Address is what the agent uses in place of the API's own.
func (r Route) Address() string { return "http://" + Placeholder + "/" + r.Name }

// Signer adds credentials to requests.
type Signer interface {
	Sign(request *http.Request, body []byte) error
	// Check fails if there are none to be had.
	Check(ctx context.Context) error
	// Advice says how to get them.
	Advice() string
}

// Proxy passes a container's calls on. Nothing in a request is trusted.
type Proxy struct {
	Routes    []Route
	Transport http.RoundTripper
}

func (p Proxy) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	route, target := p.find(request)
	if target == nil {
		refuse(w, http.StatusNotFound, "only calls to a model go through the host")
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, maxRequest))
	if err != nil {
		refuse(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("a call may have at most %d MB", maxRequest>>20))
		return
	}
	proxy := httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL, r.Out.Host = target, ""
			r.Out.Body, r.Out.ContentLength = http.NoBody, int64(len(body))
			if len(body) > 0 {
				r.Out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
				r.Out.Body, _ = r.Out.GetBody()
			}
			route.setHeaders(r.Out.Header)
		},
		Transport:     signing{next: p.Transport, signer: route.Signer, body: body},
		FlushInterval: -1,
		ErrorLog:      noLog,
		ErrorHandler:  func(w http.ResponseWriter, _ *http.Request, err error) { explain(w, route, err) },
	}
	proxy.ServeHTTP(w, request)
}

// find returns no address for a request that no route takes.
func (p Proxy) find(request *http.Request) (Route, *url.URL) {
	name, path, _ := strings.Cut(strings.TrimPrefix(request.URL.EscapedPath(), "/"), "/")
	at := slices.IndexFunc(p.Routes, func(route Route) bool { return route.Name == name })
	if at < 0 || strings.Contains(request.URL.Path, "..") || strings.Contains(request.URL.Path, `\`) {
		return Route{}, nil
	}
	target, err := url.Parse(p.Routes[at].Target(request.Method, "/"+path))
	if err != nil || target.Host == "" {
		return Route{}, nil
	}
	target.RawQuery = strings.Trim(target.RawQuery+"&"+request.URL.Query().Encode(), "&")
	return p.Routes[at], target
}

// keyHeaders are those in which agents send their keys.
var keyHeaders = []string{"Authorization", "X-Api-Key", "Api-Key", "X-Goog-Api-Key"}

func (r Route) setHeaders(header http.Header) {
	for name := range header {
		// The first three would change what a call means, or who pays for it.
		if strings.HasPrefix(name, "X-Http-Method") || strings.HasPrefix(name, "X-Amz-") ||
			name == "X-Goog-User-Project" ||
			r.Signer != nil && slices.Contains(keyHeaders, name) {
			header.Del(name)
		}
	}
	for _, name := range keyHeaders {
		for placeholder, key := range r.Keys {
			switch value := header.Get(name); value {
			case placeholder, "Bearer " + placeholder:
				header.Set(name, strings.TrimSuffix(value, placeholder)+key)
			}
		}
	}
	for name, values := range r.Header {
		header[name] = values
	}
}

// signing signs last, when the request's headers are final.
type signing struct {
	next   http.RoundTripper
	signer Signer
	body   []byte
}

type credentialsError struct{ cause error }

func (e credentialsError) Error() string { return e.cause.Error() }

func (s signing) RoundTrip(request *http.Request) (*http.Response, error) {
	if s.signer != nil {
		if err := s.signer.Sign(request, s.body); err != nil {
			return nil, credentialsError{err}
		}
	}
	return s.next.RoundTrip(request)
}

// explain does not pass on why there are no credentials, as that text can quote them.
func explain(w http.ResponseWriter, route Route, err error) {
	failed, isCredentials := errors.AsType[credentialsError](err)
	if !isCredentials {
		refuse(w, http.StatusBadGateway, "the host cannot reach the model: "+err.Error())
	} else if _, isNetwork := errors.AsType[*net.OpError](failed.cause); isNetwork {
		refuse(w, http.StatusServiceUnavailable, "the host cannot reach the server that renews its access")
	} else {
		refuse(w, http.StatusUnauthorized, "the host's credentials no longer work; "+route.Signer.Advice())
	}
}

// refuse answers in a form that each vendor's client shows to the user.
func refuse(w http.ResponseWriter, status int, reason string) {
	type problem struct {
		Message string   `json:"message"`
		Error   *problem `json:"error,omitempty"`
	}
	message := "docker sandbox: " + reason
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(problem{Message: message, Error: &problem{Message: message}})
}
