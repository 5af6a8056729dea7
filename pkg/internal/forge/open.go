package forge

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/deadline"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// Open returns the forge of a remote, or ErrUnknown. It makes no request, so a
// bad token shows in the first call. notify is told of each long wait.
func Open(ctx context.Context, repo *git.Repo, remote string, settings config.Forge, notify func(string)) (Forge, error) {
	address := repo.Config["remote."+remote+".url"]
	if host := remoteHost(address); host == "" || hostKind(host) == "" && settings.Type == "" {
		// The address may be a shorthand that url.<base>.insteadOf expands.
		if expanded, err := repo.Git(ctx, "remote", "get-url", "--", remote).Line(); err == nil && remoteHost(expanded) != "" {
			address = expanded
		}
	}
	place, err := detect(address, settings)
	if err != nil {
		return nil, err
	}
	var login credential
	// gh and git's helpers may wait for a keyring to be unlocked.
	err = deadline.Wait{
		For: "the stored token for " + place.site.Host, Limit: 2 * time.Minute, Advice: "unlock your keyring, or " + tokenAdvice(place), Notify: notify,
	}.Do(ctx, func(ctx context.Context) (err error) {
		login, err = findToken(ctx, repo, place)
		return err
	})
	if err != nil {
		return nil, err
	}
	conn := connection{place, login, &http.Client{Transport: newTransport(place, login, notify)}}
	if place.kind == kindGitea {
		return &giteaForge{conn}, nil
	}
	return newGitHub(conn)
}

// connection is what both forges are built on.
type connection struct {
	location
	login credential
	http  *http.Client
}

func (c connection) notAnIssue(number int) error {
	return fmt.Errorf("#%d of %s is a pull request; give the number of an issue", number, c.location)
}
