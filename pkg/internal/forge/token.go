package forge

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/deadline"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// Credential is a token, or what a credential helper holds.
type Credential struct {
	User   string // set only by a credential helper
	Secret string
	Source string // where it came from, for errors
}

// awaitToken is findToken with a notice and a time limit, since gh and git's helpers may wait for a keyring to be unlocked.
func awaitToken(ctx context.Context, repo *git.Repo, kind Kind, place Location, notify func(string)) (Credential, error) {
	wait := deadline.Wait{
		For:    "the stored token for " + place.Site.Host,
		Limit:  2 * time.Minute,
		Advice: "unlock your keyring, or " + tokenAdvice(kind, place),
		Notify: notify,
	}
	var login Credential
	err := wait.Do(ctx, func(ctx context.Context) (err error) {
		login, err = findToken(ctx, repo, kind, place)
		return err
	})
	return login, err
}

func findToken(ctx context.Context, repo *git.Repo, kind Kind, place Location) (Credential, error) {
	for _, name := range kind.TokenVariables(place.Site) {
		if token := strings.TrimSpace(os.Getenv(name)); token != "" {
			return Credential{Secret: token, Source: name}, nil
		}
	}
	if kind.StoredToken != nil {
		if login := kind.StoredToken(ctx, place.Site.Host); login.Secret != "" {
			return login, nil
		}
	}
	if login := helperCredential(ctx, repo, place); login.Secret != "" {
		return login, nil
	}
	return Credential{}, fmt.Errorf("no token for %s; %s", &place.Site, tokenAdvice(kind, place))
}

func tokenAdvice(kind Kind, place Location) string {
	advice := "set " + kind.TokenVariables(place.Site)[0] + " to a token that may write to " + place.FullName()
	if kind.LoginCommand != nil {
		advice += ", or run `" + kind.LoginCommand(place.Site.Host) + "`"
	}
	return advice
}

// helperCredential returns nothing when git would have to ask.
func helperCredential(ctx context.Context, repo *git.Repo, place Location) Credential {
	lines, _ := repo.Git(ctx, "credential", "fill").Input("url="+place.String()+".git\n\n").
		Env("GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS=", "GCM_INTERACTIVE=never").Lines()
	login := Credential{Source: "git's credential helper"}
	for _, line := range lines {
		switch key, value, _ := strings.Cut(line, "="); key {
		case "username":
			login.User = value
		case "password":
			login.Secret = value
		}
	}
	return login
}
