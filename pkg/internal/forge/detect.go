package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/cli/go-gh/v2/pkg/ssh"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// remoteAddress returns the address of a remote as it is configured under key, if that names a forge.
// Otherwise it may be a shorthand, which url.<base>.insteadOf or ssh's configuration expands.
func (r Registry) remoteAddress(ctx context.Context, repo *git.Repo, remote, key string, settings config.Forge) string {
	address := repo.Config["remote."+remote+"."+key]
	host := r.parseRemote(address).Site.Host
	if host == "" || settings.Type == "" && r.kindOfHost(host) == "" {
		args := []string{"remote", "get-url", "--", remote}
		if key == "pushurl" {
			args = slices.Insert(args, 2, "--push")
		}
		if expanded, _ := repo.Git(ctx, args...).Line(); r.parseRemote(expanded).Site.Host != "" {
			address = expanded
		}
	}
	return r.withoutAlias(address)
}

// withoutAlias asks ssh for the host behind an address. A name that says more than the answer stays.
func (r Registry) withoutAlias(address string) string {
	remote := parseAddress(address)
	if remote == nil || remote.Scheme != "ssh" || strings.HasPrefix(remote.Host, "-") {
		return address
	}
	alias := r.parseRemote(address).Site.Host
	if r.kindOfPublicHost(alias) != "" {
		return address
	}
	resolved := ssh.NewTranslator().Translate(remote).String()
	host := r.parseRemote(resolved).Site.Host
	isBetter := r.kindOfHost(alias) == "" && (r.kindOfHost(host) != "" || !strings.Contains(alias, "."))
	if isBetter || r.kindOfPublicHost(host) != "" {
		return resolved
	}
	return address
}

var (
	scpForm      = regexp.MustCompile(`^(?:[^@/]+@)?([^@:/\\]{2,}):(.*)$`) // one letter is a Windows drive
	publicPrefix = regexp.MustCompile(`^(ssh|altssh|www)\.`)
	repoForm     = regexp.MustCompile(`^(\w[\w.-]*/)+\.*[\w-][\w.-]*$`)
)

// detect works out the kind and location from a remote's address, and lets settings override each part.
func (r Registry) detect(address string, settings config.Forge) (Kind, Location, error) {
	place := r.parseRemote(address)
	remote := place.Site
	if settings.URL != "" {
		site, err := url.Parse(strings.TrimRight(settings.URL, "/"))
		if err != nil || site.Host == "" || site.User != nil || site.Scheme != "https" && site.Scheme != "http" {
			return Kind{}, place, errors.New("forge.url is not a web address without a login; write it like https://git.example.com")
		}
		place.Site = url.URL{Scheme: site.Scheme, Host: strings.ToLower(site.Host), Path: site.Path}
	}
	name := cmp.Or(settings.Type, r.kindOfHost(place.Site.Host))
	index := slices.Index(r.names(), name)
	var kind Kind
	if index >= 0 {
		kind = r.Kinds[index]
	}
	if parsed := parseAddress(address); kind.HasSubgroups && parsed != nil {
		if settings.URL == "" {
			place.Site.Path = ""
		}
		project := repositoryPath(parsed)
		if remote.Scheme == parsed.Scheme { // an ssh address lacks the site's own path
			project = strings.TrimPrefix(project, place.Site.Path+"/")
		}
		settings.Repo = cmp.Or(settings.Repo, strings.Trim(project, "/"))
	}
	repo := cmp.Or(settings.Repo, place.FullName())
	public := r.kindOfPublicHost(place.Site.Hostname())
	var err error
	switch {
	case name == "" && settings.URL == "" && settings.Repo == "":
		err = ErrUnknown
	case index < 0:
		err = fmt.Errorf("forge.type is %q; set it to one of %s in sandbox.yaml", name, strings.Join(r.names(), ", "))
	case public != "" && public != name:
		err = fmt.Errorf("%s is no %s server; set forge.type to %s in sandbox.yaml", place.Site.Host, name, public)
	case place.Site.Host == "":
		err = errors.New("the remote does not say where the forge is; set forge.url in sandbox.yaml")
	case public == "" && slices.Contains(kind.PublicHosts, remote.Host) && !isNamedBy(kind.HostVariable, place.Site):
		err = fmt.Errorf("the remote is on %s, and forge.url would send your token to %s; if that is right, set %s to it",
			remote.Host, place.Site.Host, kind.HostVariable)
	case !repoForm.MatchString(repo), !kind.HasSubgroups && strings.Count(repo, "/") > 1:
		err = fmt.Errorf("%q is not a repository's owner/name; set forge.repo in sandbox.yaml", strings.Trim(repo, "/"))
	}
	if err != nil {
		return Kind{}, place, err
	}
	place.Owner, place.Name = path.Dir(repo), path.Base(repo)
	return kind, place, nil
}

// isNamedBy is true if there is no variable to look at.
func isNamedBy(variable string, site url.URL) bool {
	value := strings.ToLower(strings.TrimRight(os.Getenv(variable), "/"))
	return variable == "" || value == site.Host || value == strings.ToLower(site.String())
}

// parseAddress returns nil for a local path.
func parseAddress(address string) *url.URL {
	if match := scpForm.FindStringSubmatch(address); match != nil && !strings.Contains(address, "://") {
		address = "ssh://" + match[1] + "/" + match[2]
	}
	remote, err := url.Parse(address)
	if err != nil || remote.Host == "" || remote.Scheme == "file" {
		return nil
	}
	return remote
}

func repositoryPath(remote *url.URL) string {
	return strings.TrimSuffix(strings.TrimRight(remote.Path, "/"), ".git")
}

// parseRemote returns what a remote's address says. A local path gives nothing.
func (r Registry) parseRemote(address string) Location {
	remote := parseAddress(address)
	if remote == nil {
		return Location{}
	}
	parent, name := path.Split(repositoryPath(remote))
	prefix, owner := path.Split(strings.TrimRight(parent, "/"))
	site := url.URL{Scheme: "https", Host: remote.Hostname()}
	if remote.Scheme == "https" || remote.Scheme == "http" {
		site = url.URL{Scheme: remote.Scheme, Host: remote.Host, Path: strings.TrimRight(prefix, "/")}
	}
	site.Host = strings.ToLower(site.Host)
	host := publicPrefix.ReplaceAllString(site.Hostname(), "")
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
