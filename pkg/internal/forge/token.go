package forge

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// credential is a token, or what a credential helper holds.
type credential struct {
	user   string // set only by a credential helper
	secret string
	source string // where it came from, for errors
}

// tokenVariables lists, by precedence, the variables whose token is meant for place.
func tokenVariables(place location) []string {
	public := []string{"GH_TOKEN", "GITHUB_TOKEN"}
	enterprise := []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}
	switch {
	case place.kind == kindGitea:
		return []string{"GITEA_TOKEN"}
	case place.hosted():
		return public
	case strings.EqualFold(os.Getenv("GH_HOST"), place.site.Host), os.Getenv("GITHUB_SERVER_URL") == place.site.String():
		return append(enterprise, public...)
	}
	// A cloned sandbox.yaml can name any server, which must not get the token for github.com.
	return enterprise
}

func findToken(ctx context.Context, repo *git.Repo, place location) (credential, error) {
	for _, name := range tokenVariables(place) {
		if token := strings.TrimSpace(os.Getenv(name)); token != "" {
			return credential{secret: token, source: name}, nil
		}
	}
	if place.kind == kindGitHub {
		if token := ghToken(ctx, place.site.Host); token != "" {
			return credential{secret: token, source: "gh's login"}, nil
		}
	}
	if login := helperCredential(ctx, repo, place); login.secret != "" {
		return login, nil
	}
	return credential{}, fmt.Errorf("no token for %s; %s", &place.site, tokenAdvice(place))
}

func tokenAdvice(place location) string {
	advice := "set " + tokenVariables(place)[0] + " to a token that may write to " + place.fullName()
	if place.kind == kindGitHub {
		advice += ", or run `gh auth login --hostname " + place.site.Host + "`"
	}
	return advice
}

// helperCredential returns nothing when git would have to ask.
func helperCredential(ctx context.Context, repo *git.Repo, place location) credential {
	lines, _ := repo.Git(ctx, "credential", "fill").Input("url="+place.String()+".git\n\n").
		Env("GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS=", "GCM_INTERACTIVE=never").Lines()
	login := credential{source: "git's credential helper"}
	for _, line := range lines {
		switch key, value, _ := strings.Cut(line, "="); key {
		case "username":
			login.user = value
		case "password":
			login.secret = value
		}
	}
	return login
}

func ghToken(ctx context.Context, host string) string {
	if token := ghHosts()[host].Token; token != "" {
		return token
	}
	// gh keeps tokens in the system's keyring. It would echo a variable that tokenVariables left out.
	cmd := exec.CommandContext(ctx, "gh", "auth", "token", "--hostname", host)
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

type ghHost struct {
	Token string `yaml:"oauth_token"`
}

// ghHosts returns the hosts that gh is logged in to. A file that cannot be read lists none.
func ghHosts() map[string]ghHost {
	var hosts map[string]ghHost
	content, err := os.ReadFile(filepath.Join(ghConfigDir(), "hosts.yml"))
	if err != nil || yaml.Unmarshal(content, &hosts) != nil {
		return nil
	}
	return hosts
}

func ghConfigDir() string {
	if dir := os.Getenv("GH_CONFIG_DIR"); dir != "" {
		return dir
	}
	if dir := os.Getenv("XDG_CONFIG_HOME"); dir != "" {
		return filepath.Join(dir, "gh")
	}
	if dir := os.Getenv("AppData"); dir != "" && runtime.GOOS == "windows" {
		return filepath.Join(dir, "GitHub CLI")
	}
	home, _ := os.UserHomeDir()
	return filepath.Join(home, ".config", "gh")
}
