package forge

import (
	"cmp"
	"context"
	"net/url"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// Access is where a repository is, and how to log in there.
type Access struct {
	Type, URL, Repo string
	User, Token     string
	// IsFork means that branches are pushed to another repository.
	IsFork bool
	// TokenVariables are those that may hold such a token.
	TokenVariables []string
}

// Access returns that of a route.
func (r Registry) Access(ctx context.Context, repo *git.Repo, route Route) (Access, error) {
	kind, place, err := r.detect(route.address, route.settings)
	if err != nil {
		return Access{}, err
	}
	login, err := awaitToken(ctx, repo, kind, place, func(string) {})
	return Access{
		Type: kind.Name, URL: place.Site.String(), Repo: place.FullName(),
		User: cmp.Or(login.User, kind.TokenUser, "x-access-token"), Token: login.Secret,
		IsFork: r.forkOf(kind, place, route) != nil, TokenVariables: kind.TokenVariables(place.Site),
	}, err
}

// Address returns the repository's web address.
func (a Access) Address() string { return a.URL + "/" + a.Repo }

// Settings returns the keys that name this forge.
func (a Access) Settings() config.Forge { return config.Forge{Type: a.Type, URL: a.URL, Repo: a.Repo} }

// StoredCredential returns the line with which git's "store" helper logs in to the forge's site.
func (a Access) StoredCredential() (string, error) {
	site, err := url.Parse(a.URL)
	if err != nil {
		return "", err
	}
	return (&url.URL{Scheme: site.Scheme, Host: site.Host, User: url.UserPassword(a.User, a.Token)}).String() + "\n", nil
}
