package forge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// Route is where a branch is pushed, and where its pull request opens. With a fork, the two differ.
type Route struct {
	Remote     string // has the base branch and the issues; empty if the repository has no remote
	PushRemote string
	// PushURL is set if PushRemote fetches from another repository than it pushes to.
	PushURL string
	// Notice says why git's own choice of PushRemote was not followed.
	Notice string
	// IsByName means that Remote was preferred only for its name, such as "upstream".
	IsByName bool

	address, pushAddress string
	settings             config.Forge
}

// PushesOverHTTP is false if git logs in with an ssh key, which may be another user's than the token.
func (r Route) PushesOverHTTP() bool { return strings.HasPrefix(r.pushAddress, "http") }

// Route chooses the pull request's remote as gh does, and the branch's as git does. It makes no request.
func (r Registry) Route(ctx context.Context, repo *git.Repo, base, branch string, settings config.Forge) Route {
	addresses := map[string]string{}
	addressOf := func(remote string) string {
		if _, known := addresses[remote]; !known && remote != "" {
			addresses[remote] = r.remoteAddress(ctx, repo, remote, "url", settings)
		}
		return addresses[remote]
	}
	sameHost := func(a, b string) bool {
		first, second := r.parseRemote(addressOf(a)).Site, r.parseRemote(addressOf(b)).Site
		return first.Hostname() == second.Hostname()
	}
	remotes := repo.Config.Names("remote", "url")
	route := Route{Remote: repo.Remote(base)}
	switch upstream, isChosen := repo.UpstreamRemote(); {
	case settings.Repo != "":
		for _, remote := range append([]string{route.Remote}, remotes...) {
			_, place, err := r.detect(addressOf(remote), config.Forge{Type: settings.Type, URL: settings.URL})
			if err == nil && strings.EqualFold(place.FullName(), settings.Repo) && sameHost(remote, route.Remote) {
				route.Remote = remote
				break
			}
		}
	case isChosen:
		route.Remote = upstream
		if name := repo.Config["remote."+upstream+".gh-resolved"]; name != "base" {
			settings.Repo = name
		}
	case upstream == "" || upstream == route.Remote || r.IgnoresRemoteNames:
	case r.parseRemote(addressOf(upstream)).Site.Host != "" && sameHost(upstream, route.Remote):
		route.Remote, route.IsByName = upstream, true
	}

	chosen := repo.PushRemote(branch)
	route.PushRemote = cmp.Or(chosen, "origin")
	if !slices.Contains(remotes, route.PushRemote) || !sameHost(route.PushRemote, route.Remote) {
		route.PushRemote = repo.Remote(base)
		if !sameHost(route.PushRemote, route.Remote) {
			route.PushRemote = route.Remote
		}
		if chosen != "" {
			route.Notice = fmt.Sprintf("git pushes this branch to %q, which is no remote on the server of %q; using %q",
				chosen, route.Remote, route.PushRemote)
		}
	}
	route.address, route.pushAddress, route.settings = addressOf(route.Remote), addressOf(route.PushRemote), settings
	if configured := repo.Config["remote."+route.PushRemote+".pushurl"]; configured != "" {
		address := r.remoteAddress(ctx, repo, route.PushRemote, "pushurl", settings)
		pushed, fetched := r.parseRemote(address), r.parseRemote(route.pushAddress)
		if pushed.Site.Hostname() == fetched.Site.Hostname() && !strings.EqualFold(pushed.FullName(), fetched.FullName()) {
			route.PushURL, route.pushAddress = configured, address
		}
	}
	return route
}
