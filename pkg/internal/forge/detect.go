package forge

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"regexp"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

const (
	kindGitHub = "github"
	kindGitea  = "gitea"
)

// location is where a repository is.
type location struct {
	kind        string
	site        url.URL // the forge's front page, without a final slash
	owner, name string
}

func (l location) String() string { return l.site.String() + "/" + l.fullName() }

func (l location) fullName() string { return l.owner + "/" + l.name }

// hosted reports whether GitHub itself runs the site.
func (l location) hosted() bool {
	return l.site.Host == "github.com" || strings.HasSuffix(l.site.Host, ".ghe.com")
}

// api returns the root of the REST API, with a final slash.
func (l location) api() *url.URL {
	switch {
	case l.kind == kindGitea:
		return l.site.JoinPath("api/v1/")
	case l.hosted():
		return &url.URL{Scheme: "https", Host: "api." + l.site.Host, Path: "/"}
	}
	return l.site.JoinPath("api/v3/")
}

var (
	scpForm  = regexp.MustCompile(`^(?:[^@/]+@)?([^@:/\\]{2,}):(.*)$`) // one letter is a Windows drive
	repoForm = regexp.MustCompile(`^\w[\w.-]*/\.*[\w-][\w.-]*$`)
)

// detect works out the location from a remote's address, and lets settings override each part.
func detect(address string, settings config.Forge) (location, error) {
	place := parseRemote(address)
	if settings.URL != "" {
		site, err := url.Parse(strings.TrimRight(settings.URL, "/"))
		if err != nil || site.Host == "" || site.User != nil || site.Scheme != "https" && site.Scheme != "http" {
			return place, errors.New("forge.url is not a web address without a login; write it like https://git.example.com")
		}
		place.site = url.URL{Scheme: site.Scheme, Host: strings.ToLower(site.Host), Path: site.Path}
	}
	place.kind = cmp.Or(settings.Type, hostKind(place.site.Host))
	repo := cmp.Or(settings.Repo, place.fullName())
	public := publicHosts[place.site.Hostname()]
	switch {
	case place.kind == "" && settings.URL == "" && settings.Repo == "":
		return place, ErrUnknown
	case place.kind != kindGitHub && place.kind != kindGitea:
		return place, fmt.Errorf("forge.type is %q; set it to github or gitea in sandbox.yaml", place.kind)
	case public != "" && public != place.kind:
		return place, fmt.Errorf("%s is no %s server; set forge.type to %s in sandbox.yaml", place.site.Host, place.kind, public)
	case place.site.Host == "":
		return place, errors.New("the remote does not say where the forge is; set forge.url in sandbox.yaml")
	case !repoForm.MatchString(repo):
		return place, fmt.Errorf("%q is not a repository's owner/name; set forge.repo in sandbox.yaml", strings.Trim(repo, "/"))
	}
	place.owner, place.name, _ = strings.Cut(repo, "/")
	return place, nil
}

// parseRemote fills in all but the kind. A local path gives nothing.
func parseRemote(address string) location {
	if match := scpForm.FindStringSubmatch(address); match != nil && !strings.Contains(address, "://") {
		address = "ssh://" + match[1] + "/" + match[2]
	}
	remote, err := url.Parse(address)
	if err != nil || remote.Host == "" || remote.Scheme == "file" {
		return location{}
	}
	parent, name := path.Split(strings.TrimSuffix(strings.TrimRight(remote.Path, "/"), ".git"))
	prefix, owner := path.Split(strings.TrimRight(parent, "/"))
	site := url.URL{Scheme: "https", Host: remote.Hostname()}
	if remote.Scheme == "https" || remote.Scheme == "http" {
		site = url.URL{Scheme: remote.Scheme, Host: remote.Host, Path: strings.TrimRight(prefix, "/")}
	}
	site.Host = strings.ToLower(site.Host)
	host := strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(site.Hostname()), "ssh."), "www.")
	if publicHosts[host] != "" {
		site = url.URL{Scheme: "https", Host: host}
	}
	return location{site: site, owner: owner, name: name}
}

func remoteHost(address string) string { return parseRemote(address).site.Host }

var publicHosts = map[string]string{"github.com": kindGitHub, "codeberg.org": kindGitea, "gitea.com": kindGitea}

func hostKind(host string) string {
	_, listed := ghHosts()[host]
	switch {
	case host == "" || publicHosts[host] != "":
		return publicHosts[host]
	case strings.HasPrefix(host, "gitea."), strings.HasPrefix(host, "forgejo."):
		return kindGitea
	case strings.HasPrefix(host, "github.com-"):
		return "" // an alias in ssh's configuration, which names no web server
	case listed, strings.EqualFold(host, os.Getenv("GH_HOST")), strings.HasPrefix(host, "github."), strings.HasSuffix(host, ".ghe.com"):
		return kindGitHub
	}
	return ""
}
