package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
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

	// API returns the root of a site's REST API, with a final slash.
	API func(site url.URL) *url.URL

	// TokenVariables lists, by precedence, the variables whose token is meant for a site. There is at least one.
	TokenVariables func(site url.URL) []string
	// StoredToken, which is optional, returns the token of the product's own command line. It has no Secret if there is none.
	StoredToken func(ctx context.Context, host string) Credential
	// LoginCommand, which is optional, returns the command that stores such a token.
	LoginCommand func(host string) string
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
	// User has the certificates to trust.
	User config.User
}

// Open returns the forge of a remote, or ErrUnknown. It makes no request, so a
// bad token shows in the first call. notify, which may be nil, is told of each long wait.
func (r Registry) Open(
	ctx context.Context, repo *git.Repo, remote string, settings config.Forge, notify func(string),
) (Forge, error) {
	if notify == nil {
		notify = func(string) {}
	}
	kind, place, err := r.detect(r.remoteAddress(ctx, repo, remote, settings), settings)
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
	return kind.Open(r.connect(kind, place, login, network, notify))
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

// remoteAddress returns a remote's address as it is configured, if that names a forge.
// Otherwise it may be a shorthand, which url.<base>.insteadOf expands.
func (r Registry) remoteAddress(ctx context.Context, repo *git.Repo, remote string, settings config.Forge) string {
	address := repo.Config["remote."+remote+".url"]
	host := r.parseRemote(address).Site.Host
	if host != "" && (settings.Type != "" || r.kindOfHost(host) != "") {
		return address
	}
	expanded, err := repo.Git(ctx, "remote", "get-url", "--", remote).Line()
	if err != nil || r.parseRemote(expanded).Site.Host == "" {
		return address
	}
	return expanded
}

var (
	scpForm  = regexp.MustCompile(`^(?:[^@/]+@)?([^@:/\\]{2,}):(.*)$`) // one letter is a Windows drive
	repoForm = regexp.MustCompile(`^\w[\w.-]*/\.*[\w-][\w.-]*$`)
)

// detect works out the kind and location from a remote's address, and lets settings override each part.
func (r Registry) detect(address string, settings config.Forge) (Kind, Location, error) {
	place := r.parseRemote(address)
	if settings.URL != "" {
		site, err := url.Parse(strings.TrimRight(settings.URL, "/"))
		if err != nil || site.Host == "" || site.User != nil || site.Scheme != "https" && site.Scheme != "http" {
			return Kind{}, place, errors.New("forge.url is not a web address without a login; write it like https://git.example.com")
		}
		place.Site = url.URL{Scheme: site.Scheme, Host: strings.ToLower(site.Host), Path: site.Path}
	}
	name := cmp.Or(settings.Type, r.kindOfHost(place.Site.Host))
	index := slices.Index(r.names(), name)
	repo := cmp.Or(settings.Repo, place.FullName())
	public := r.kindOfPublicHost(place.Site.Hostname())
	var err error
	switch {
	case name == "" && settings.URL == "" && settings.Repo == "":
		err = ErrUnknown
	case index < 0:
		err = fmt.Errorf("forge.type is %q; set it to %s in sandbox.yaml", name, strings.Join(r.names(), " or "))
	case public != "" && public != name:
		err = fmt.Errorf("%s is no %s server; set forge.type to %s in sandbox.yaml", place.Site.Host, name, public)
	case place.Site.Host == "":
		err = errors.New("the remote does not say where the forge is; set forge.url in sandbox.yaml")
	case !repoForm.MatchString(repo):
		err = fmt.Errorf("%q is not a repository's owner/name; set forge.repo in sandbox.yaml", strings.Trim(repo, "/"))
	}
	if err != nil {
		return Kind{}, place, err
	}
	place.Owner, place.Name, _ = strings.Cut(repo, "/")
	return r.Kinds[index], place, nil
}

// parseRemote returns what a remote's address says. A local path gives nothing.
func (r Registry) parseRemote(address string) Location {
	if match := scpForm.FindStringSubmatch(address); match != nil && !strings.Contains(address, "://") {
		address = "ssh://" + match[1] + "/" + match[2]
	}
	remote, err := url.Parse(address)
	if err != nil || remote.Host == "" || remote.Scheme == "file" {
		return Location{}
	}
	parent, name := path.Split(strings.TrimSuffix(strings.TrimRight(remote.Path, "/"), ".git"))
	prefix, owner := path.Split(strings.TrimRight(parent, "/"))
	site := url.URL{Scheme: "https", Host: remote.Hostname()}
	if remote.Scheme == "https" || remote.Scheme == "http" {
		site = url.URL{Scheme: remote.Scheme, Host: remote.Host, Path: strings.TrimRight(prefix, "/")}
	}
	site.Host = strings.ToLower(site.Host)
	host := strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(site.Hostname()), "ssh."), "www.")
	if r.kindOfPublicHost(host) != "" {
		site = url.URL{Scheme: "https", Host: host}
	}
	return Location{Site: site, Owner: owner, Name: name}
}

func (r Registry) names() []string {
	names := make([]string, len(r.Kinds))
	for i, kind := range r.Kinds {
		names[i] = kind.Name
	}
	return names
}

// kindOfHost returns the name of a host's kind, or "".
func (r Registry) kindOfHost(host string) string {
	if host == "" {
		return ""
	}
	if name := r.kindOfPublicHost(host); name != "" {
		return name
	}
	for _, kind := range r.Kinds {
		if slices.ContainsFunc(kind.HostPrefixes, func(prefix string) bool { return strings.HasPrefix(host, prefix) }) {
			return kind.Name
		}
	}
	for _, kind := range r.Kinds {
		if kind.Recognizes != nil && kind.Recognizes(host) {
			return kind.Name
		}
	}
	return ""
}

func (r Registry) kindOfPublicHost(host string) string {
	for _, kind := range r.Kinds {
		if slices.Contains(kind.PublicHosts, host) {
			return kind.Name
		}
	}
	return ""
}
