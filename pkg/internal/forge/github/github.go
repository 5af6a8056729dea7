// Package github is the forge for github.com and GitHub Enterprise.
package github

import (
	"context"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	ghconfig "github.com/cli/go-gh/v2/pkg/config"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
)

// Kind describes GitHub for a forge.Registry.
func Kind() forge.Kind {
	return forge.Kind{
		Name:           "github",
		PublicHosts:    []string{"github.com"},
		Recognizes:     recognizes,
		API:            apiRoot,
		TokenVariables: tokenVariables,
		StoredToken:    ghLogin,
		LoginCommand:   func(host string) string { return "gh auth login --hostname " + host },
		Open:           open,
	}
}

func recognizes(host string) bool {
	if strings.HasPrefix(host, "github.com-") {
		return false // an alias in ssh's configuration, which names no web server
	}
	if strings.HasPrefix(host, "github.") || runByGitHub(host) || strings.EqualFold(host, os.Getenv("GH_HOST")) {
		return true
	}
	_, err := ghHosts().Get([]string{host})
	return err == nil
}

// runByGitHub is false for an Enterprise Server.
func runByGitHub(host string) bool {
	return host == "github.com" || strings.HasSuffix(host, ".ghe.com")
}

func apiRoot(site url.URL) *url.URL {
	if runByGitHub(site.Host) {
		return &url.URL{Scheme: "https", Host: "api." + site.Host, Path: "/"}
	}
	return site.JoinPath("api/v3/")
}

func tokenVariables(site url.URL) []string {
	public := []string{"GH_TOKEN", "GITHUB_TOKEN"}
	enterprise := []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}
	switch {
	case runByGitHub(site.Host):
		return public
	case strings.EqualFold(os.Getenv("GH_HOST"), site.Host), os.Getenv("GITHUB_SERVER_URL") == site.String():
		return append(enterprise, public...)
	}
	// A cloned sandbox.yaml can name any server, which must not get the token for github.com.
	return enterprise
}

// ghLogin returns the token that gh has for a host, from its hosts.yml or else from the system's keyring.
func ghLogin(ctx context.Context, host string) forge.Credential {
	token, _ := ghHosts().Get([]string{host, "oauth_token"})
	if token == "" {
		token = keyringToken(ctx, host)
	}
	return forge.Credential{Secret: token, Source: "gh's login"}
}

func keyringToken(ctx context.Context, host string) string {
	cmd := exec.CommandContext(ctx, "gh", "auth", "token", "--hostname", host)
	// gh would echo a variable that tokenVariables left out.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GH_TOKEN=") || strings.HasPrefix(entry, "GITHUB_TOKEN=")
	})
	cmd.WaitDelay = 3 * time.Second // for a keyring's program that outlives gh
	output, err := cmd.Output()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return ""
	}
	return strings.TrimSpace(string(output))
}

// ghHosts returns gh's hosts.yml, whose keys are the hosts that it is logged in to. A file that cannot be read has none.
// The library's Read would also fail on a broken config.yml, and would never notice a later login.
func ghHosts() *ghconfig.Config {
	content, _ := os.ReadFile(filepath.Join(ghconfig.ConfigDir(), "hosts.yml"))
	return ghconfig.ReadFromString(string(content))
}
