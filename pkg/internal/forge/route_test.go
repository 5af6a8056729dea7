package forge_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/fs"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge/forgetest"
)

func TestRemotesAreChosenAsGitAndGhChooseThem(t *testing.T) {
	t.Setenv("GH_TOKEN", "dummy")
	const (
		mine     = "git@github.com:me/r"
		theirs   = "https://github.com/up/r"
		upstream = "remote.upstream.url " + theirs + " "
	)
	for name, c := range map[string]struct{ origin, settings, repo, want string }{
		"one remote":                 {mine, "", "", "origin me/r into origin me/r"},
		"a fork":                     {mine, upstream, "", "origin me/r into upstream up/r"},
		"main follows upstream":      {mine, upstream + "branch.main.remote upstream", "", "origin me/r into upstream up/r"},
		"topic pulls from upstream":  {mine, upstream + "branch.topic.remote upstream branch.topic.merge refs/heads/main", "", "origin me/r into upstream up/r"},
		"topic is upstream's":        {mine, upstream + "branch.topic.remote upstream branch.topic.merge refs/heads/topic", "", "upstream up/r into upstream up/r"},
		"gh was told of origin":      {mine, upstream + "remote.origin.gh-resolved base", "", "origin me/r into origin me/r"},
		"gh was told of a name":      {mine, "remote.origin.gh-resolved up/r", "", "origin me/r into origin up/r"},
		"upstream is on other host":  {mine, "remote.upstream.url https://codeberg.org/up/r", "", "origin me/r into origin me/r"},
		"remote.pushDefault":         {theirs, "remote.mine.url " + mine + " remote.pushDefault mine", "", "mine me/r into origin up/r"},
		"pushRemote wins over that":  {theirs, "remote.mine.url " + mine + " remote.pushDefault mine branch.topic.pushRemote origin", "", "origin up/r into origin up/r"},
		"pushurl":                    {theirs, "remote.origin.pushurl " + mine, "", "origin me/r into origin up/r"},
		"forge.repo names origin":    {mine, upstream, "me/r", "origin me/r into origin me/r"},
		"forge.repo names a remote":  {mine, "remote.company.url " + theirs, "Up/r", "origin me/r into company Up/r"},
		"forge.repo names no remote": {mine, "", "up/r", "origin me/r into origin up/r"},
		"git pushes to a backup":     {mine, "remote.disk.url /srv/r remote.pushDefault disk", "", "origin me/r into origin me/r, with a notice"},
	} {
		repo := forgetest.Checkout(t, c.origin, strings.Fields(c.settings)...)
		route := forges.Route(t.Context(), repo, "main", "topic", config.Forge{Repo: c.repo})
		conn := forgetest.Must(connectBy(t, repo, route))(t)
		pushed := conn.Location
		if conn.Fork != nil {
			pushed = conn.Fork.Location
		}
		got := fmt.Sprint(route.PushRemote, " ", pushed.FullName(), " into ", route.Remote, " ", conn.Location.FullName())
		if route.Notice != "" {
			got += ", with a notice"
		}
		assert.Check(t, cmp.Equal(got, c.want), name)
	}
}

func TestAnAliasOfSSHLeadsToItsForge(t *testing.T) {
	for _, name := range []string{"GH_TOKEN", "GITLAB_TOKEN", "GITEA_TOKEN"} {
		t.Setenv(name, "dummy")
	}
	// ssh reads the home folder of the account, and not HOME.
	dir := fs.NewDir(t, "ssh", fs.WithFile("config", `
Host github-work github.com-work
  HostName ssh.github.com
Host gitlab.com-work
  HostName gitlab.com
Host gitea.example
  HostName 192.0.2.1
`))
	program := forgetest.Must(exec.LookPath("ssh"))(t)
	assert.NilError(t, os.WriteFile(dir.Join("ssh"), fmt.Appendf(nil, "#!/bin/sh\nexec %s -F %s \"$@\"", program, dir.Join("config")), 0o700))
	t.Setenv("PATH", dir.Path()+string(os.PathListSeparator)+os.Getenv("PATH"))
	for remote, want := range map[string]string{
		"git@github-work:o/r.git":       "https://github.com/o/r",
		"ssh://git@github.com-work/o/r": "https://github.com/o/r",
		"gitlab.com-work:a/b/r":         "https://gitlab.com/a/b/r",
		"git@gitea.example:o/r":         "https://gitea.example/o/r",
	} {
		assert.Check(t, cmp.Equal(forgetest.Must(connect(t, forgetest.Checkout(t, remote)))(t).Location.String(), want))
	}
}
