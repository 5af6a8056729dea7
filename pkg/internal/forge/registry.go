package forge

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// Kind is one product, such as GitHub: how to recognise its servers, log in to them, and talk to them.
type Kind struct {
	Name string // as forge.type gives it

	// A host's kind is the first that has it among its PublicHosts, or else the
	// first with one of its HostPrefixes, or else the first that Recognizes it.
	PublicHosts  []string
	HostPrefixes []string
	Recognizes   func(host string) bool // optional

	// HasSubgroups means that the whole path of a remote's address names the repository.
	HasSubgroups bool

	// API returns the root of a site's REST API, with a final slash.
	API func(site url.URL) *url.URL

	// TokenVariables lists, by precedence, the variables whose token is meant for a site. There is at least one.
	TokenVariables func(site url.URL) []string
	// HostVariable, which is optional, must name a site that forge.url puts in place of a public host.
	// A cloned sandbox.yaml could otherwise have that host's token sent anywhere.
	HostVariable string
	// StoredToken, which is optional, returns the token of the product's own command line. It has no Secret if there is none.
	StoredToken func(ctx context.Context, host string) Credential
	// LoginCommand, which is optional, returns the command that stores such a token.
	LoginCommand func(host string) string
	// TokenUser, which is optional, is the user name with which git must send a token.
	TokenUser string
	// BasicAuth sends what git's credential helper holds as a user and password, so that it need not be a token.
	BasicAuth bool

	// Open returns the repository at a connection, and makes no request.
	Open func(Connection) (Forge, error)
}

// Registry is the kinds of forge that a program knows.
type Registry struct {
	Kinds []Kind
	// FirstRetryPause is the pause before a failed read is first repeated. Zero means a second.
	FirstRetryPause time.Duration
	// IgnoresRemoteNames keeps Route from preferring a remote for its name.
	IgnoresRemoteNames bool
	// User has the certificates to trust.
	User config.User
}

// Open returns the forge of a route, or ErrUnknown. It makes no request, so a
// bad token shows in the first call. notify, which may be nil, is told of each long wait.
func (r Registry) Open(ctx context.Context, repo *git.Repo, route Route, notify func(string)) (Forge, error) {
	if notify == nil {
		notify = func(string) {}
	}
	kind, place, err := r.detect(route.address, route.settings)
	if err != nil {
		return nil, err
	}
	login, err := awaitToken(ctx, repo, kind, place, notify)
	if err != nil {
		return nil, err
	}
	network, err := networkTransport(r.User)
	if err != nil {
		return nil, err
	}
	conn := r.connect(kind, place, login, network, notify)
	conn.Fork = r.forkOf(kind, place, route)
	return kind.Open(conn)
}

// forkOf returns nil if branches are pushed to place.
func (r Registry) forkOf(kind Kind, place Location, route Route) *Fork {
	_, pushed, err := r.detect(route.pushAddress, config.Forge{Type: kind.Name, URL: place.Site.String()})
	if err != nil || strings.EqualFold(pushed.FullName(), place.FullName()) {
		return nil
	}
	return &Fork{Location: pushed, isGuess: route.pushAddress == route.address}
}

func (r Registry) connect(kind Kind, place Location, login Credential, network http.RoundTripper, notify func(string)) Connection {
	api := kind.API(place.Site)
	retrying := retryingTransport{
		next:       signingTransport{next: network, api: api, login: login, basicAuth: kind.BasicAuth, notify: notify},
		host:       api.Host,
		firstPause: cmp.Or(r.FirstRetryPause, time.Second),
		notify:     notify,
	}
	transport := patientTransport{next: retrying, host: api.Host, notify: notify}
	return Connection{
		Location:    place,
		API:         api,
		HTTP:        &http.Client{Transport: transport},
		login:       login,
		tokenAdvice: tokenAdvice(kind, place),
	}
}
