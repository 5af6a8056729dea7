package forge_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/fs"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge/forgetest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge/gitea"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge/github"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge/gitlab"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

func TestMain(m *testing.M) { os.Exit(forgetest.Isolate(m.Run)) }

var forges = forge.Registry{Kinds: []forge.Kind{github.Kind(), gitea.Kind(), gitlab.Kind()}}

func TestDetect(t *testing.T) {
	t.Setenv("GH_CONFIG_DIR", fs.NewDir(t, "gh", fs.WithFile("hosts.yml", "listed.example: {user: me}\ngitea.listed: {user: me}")).Path())
	t.Setenv("GH_HOST", "named.example")
	t.Setenv("GITLAB_HOST", "https://code.example")
	for _, c := range []struct{ remote, kind, url, repo, want string }{
		{remote: "https://me:dummy@GitHub.com/o/r.git/", want: "github https://api.github.com/ o/r"},
		{remote: "git@github.com:o/.github.git", want: "github https://api.github.com/ o/.github"},
		{remote: "ssh://git@ssh.github.com:443/o/r", want: "github https://api.github.com/ o/r"},
		{remote: "git@corp.ghe.com:o/r", want: "github https://api.corp.ghe.com/ o/r"},
		{remote: "github.example:o/r", want: "github https://github.example/api/v3/ o/r"},
		{remote: "git@listed.example:o/r", want: "github https://listed.example/api/v3/ o/r"},
		{remote: "git@gitea.listed:o/r", want: "gitea https://gitea.listed/api/v1/ o/r"},
		{remote: "git@named.example:/o/r", want: "github https://named.example/api/v3/ o/r"},
		{remote: "git@codeberg.org:o/r.git", want: "gitea https://codeberg.org/api/v1/ o/r"},
		{remote: "https://gitea.com/o/r", want: "gitea https://gitea.com/api/v1/ o/r"},
		{remote: "ssh://git@forgejo.example:2222/o/r", want: "gitea https://forgejo.example/api/v1/ o/r"},
		{remote: "http://gitea.example:3000/sub/o/r", want: "gitea http://gitea.example:3000/sub/api/v1/ o/r"},
		{remote: "git@git.example:o/r", kind: "gitea", want: "gitea https://git.example/api/v1/ o/r"},
		{remote: "git@github.com:o/r", repo: "up/stream", want: "github https://api.github.com/ up/stream"},
		{remote: "git@work:o/r", url: "https://github.com/", want: "github https://api.github.com/ o/r"},
		{remote: "git@git.example:o/r", want: "no known forge"},
		{remote: "git@github.com-work:o/r", want: "no known forge"},
		{remote: "/srv/github.com/o/r", want: "no known forge"},
		{remote: `C:\o\r`, want: "no known forge"},
		{remote: "", want: "no known forge"},
		{remote: "/srv/r", kind: "gitea", want: "set forge.url"},
		{remote: "git@git.example:o/r", kind: "forgery", want: "set it to one of github, gitea, gitlab"},
		{remote: "git@gitlab.com:group/sub/r.git", want: "gitlab https://gitlab.com/api/v4/ group/sub/r"},
		{remote: "ssh://git@altssh.gitlab.com:443/o/r", want: "gitlab https://gitlab.com/api/v4/ o/r"},
		{remote: "https://gitlab.example/a/b/c/r.git", want: "gitlab https://gitlab.example/api/v4/ a/b/c/r"},
		{remote: "https://code.example/a/b/r", want: "gitlab https://code.example/api/v4/ a/b/r"},
		{remote: "https://x.example/lab/a/b/r", kind: "gitlab", url: "https://x.example/lab", want: "gitlab https://x.example/lab/api/v4/ a/b/r"},
		{remote: "git@x.example:lab/r", kind: "gitlab", url: "https://x.example/lab", want: "gitlab https://x.example/lab/api/v4/ lab/r"},
		{remote: "git@gitlab.com:o/r", url: "https://gitlab.example", want: "would send your token to gitlab.example; if that is right, set GITLAB_HOST"},
		{remote: "git@gitlab.com:o/r", url: "https://code.example", want: "gitlab https://code.example/api/v4/ o/r"},
		{remote: "git@gitlab.com:o/r", repo: "o/../r", want: "set forge.repo"},
		{remote: "git@github.com:o/r", repo: "a/b/r", want: "set forge.repo"},
		{remote: "git@github.com:o/r", kind: "gitea", want: "github.com is no gitea server"},
		{remote: "git@codeberg.org:o/r", kind: "github", want: "codeberg.org is no github server"},
		{remote: "git@github.com:o/r", repo: "o/..", want: "set forge.repo"},
		{remote: "git@github.com:o/r", url: "https://me:dummy@git.example", want: "without a login"},
	} {
		kind, place, err := forges.Detect(c.remote, config.Forge{Type: c.kind, URL: c.url, Repo: c.repo})
		if err != nil {
			assert.Check(t, cmp.ErrorContains(err, c.want), c.remote)
		} else {
			assert.Check(t, cmp.Equal(kind.Name+" "+kind.API(place.Site).String()+" "+place.FullName(), c.want), c.remote)
		}
	}
}

// connect opens a repository's forge, and returns the connection that its kind was given.
func connect(t *testing.T, repo *git.Repo) (forge.Connection, error) {
	return connectBy(t, repo, forges.Route(t.Context(), repo, "main", "topic", config.Forge{}))
}

func connectBy(t *testing.T, repo *git.Repo, route forge.Route) (given forge.Connection, err error) {
	kinds := slices.Clone(forges.Kinds)
	for i := range kinds {
		kinds[i].Open = func(conn forge.Connection) (forge.Forge, error) {
			given = conn
			return nil, nil
		}
	}
	_, err = forge.Registry{Kinds: kinds}.Open(t.Context(), repo, route, nil)
	return given, err
}

func TestOpenAndRewrittenAddresses(t *testing.T) {
	t.Setenv("GH_TOKEN", "dummy")
	for _, repo := range []*git.Repo{
		forgetest.Checkout(t, "gh:o/r", "url.https://github.com/.insteadOf", "gh:"),
		forgetest.Checkout(t, "https://github.com/o/r", "url.https://mirror.example/.insteadOf", "https://github.com/"),
	} {
		assert.Equal(t, forgetest.Must(connect(t, repo))(t).Location.String(), "https://github.com/o/r")
		_, err := forges.Open(t.Context(), repo, forge.Route{}, nil)
		assert.ErrorIs(t, err, forge.ErrUnknown)
	}
}

func TestTokenPrecedence(t *testing.T) {
	const all = "GH_TOKEN GITHUB_TOKEN GH_ENTERPRISE_TOKEN GITEA_TOKEN hosts gh helper"
	for _, c := range []struct{ host, present, want string }{
		{"github.com", all, "GH_TOKEN"},
		{"github.com", "GITHUB_TOKEN GH_ENTERPRISE_TOKEN hosts", "GITHUB_TOKEN"},
		{"github.com", "GITEA_TOKEN hosts gh helper", "hosts"},
		{"github.com", "gh helper", "gh"},
		{"github.com", "helper", "helper"},
		{"github.com", "GITEA_TOKEN GH_ENTERPRISE_TOKEN", "set GH_TOKEN"},
		{"github.example", all, "GH_ENTERPRISE_TOKEN"},
		{"github.example", "GH_TOKEN GH_HOST", "GH_TOKEN"},
		{"github.example", "GH_TOKEN GITHUB_TOKEN", "set GH_ENTERPRISE_TOKEN"},
		{"gitea.example", all, "GITEA_TOKEN"},
		{"gitea.example", "GH_TOKEN hosts gh helper", "helper"},
		{"gitea.example", "GH_TOKEN GITHUB_TOKEN GH_ENTERPRISE_TOKEN hosts gh", "set GITEA_TOKEN"},
	} {
		t.Run(c.host+" "+c.present, func(t *testing.T) {
			dir, gh, helper := t.TempDir(), "exit 1", ""
			t.Setenv("GH_CONFIG_DIR", dir)
			t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
			for source := range strings.FieldsSeq(c.present) {
				switch source {
				case "hosts":
					assert.NilError(t, os.WriteFile(filepath.Join(dir, "hosts.yml"), []byte(c.host+": {oauth_token: hosts}"), 0o600))
				case "gh":
					gh = "echo gh"
				case "helper":
					helper = "!echo username=me; echo password=helper; :"
				case "GH_HOST":
					t.Setenv(source, c.host)
				default:
					t.Setenv(source, source)
				}
			}
			assert.NilError(t, os.WriteFile(filepath.Join(dir, "gh"), []byte("#!/bin/sh\n"+gh), 0o700))
			remote := "https://" + c.host + "/o/r"
			conn, err := connect(t, forgetest.Checkout(t, remote, "credential.helper", helper))
			if strings.HasPrefix(c.want, "set ") {
				assert.ErrorContains(t, err, "no token for https://"+c.host+"; "+c.want)
			} else {
				assert.Equal(t, forgetest.Must(conn, err)(t).Secret(), c.want)
			}
		})
	}
}
