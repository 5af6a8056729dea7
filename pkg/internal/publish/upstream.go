// Package publish takes work from open issues to green pull requests. The host
// talks to the remote and the forge, so no credentials enter a sandbox.
package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandbox"
)

// Upstream is the remote that work is published to, and its forge.
type Upstream struct {
	remote string
	base   string
	forge  forge.Forge // nil if none is known
	bots   []string

	mu      sync.Mutex
	canPush map[string]bool
}

// Open finds the repository's remote and forge. It makes no request, and
// refuses options that need a forge if none is known.
func Open(ctx context.Context, m *sandbox.Manager, forges forge.Registry, options Options) (*Upstream, error) {
	cfg, err := m.Config()
	if err != nil {
		return nil, err
	}
	u := &Upstream{bots: cfg.Forge.Bots, canPush: map[string]bool{}}
	if u.base, err = m.BaseBranch(ctx); err != nil {
		return nil, err
	}
	if u.remote = m.Repo.Remote(u.base); u.remote == "" {
		return nil, errors.New("the repository has no remote to publish to; add one with `git remote add`")
	}
	u.forge, err = forges.Open(ctx, m.Repo, u.remote, cfg.Forge, func(notice string) { m.Events.Say("%s", notice) })
	if errors.Is(err, forge.ErrUnknown) {
		u.forge, err = nil, nil
	}
	if err == nil && options.Wait {
		err = u.needForge("--wait")
	}
	return u, err
}

// needForge refuses, in the name of purpose, if no forge is known.
func (u *Upstream) needForge(purpose string) error {
	if u.forge == nil {
		return fmt.Errorf("%s needs GitHub or Gitea, and remote %q is on no known forge; set `forge` in %s", purpose, u.remote, config.FileName)
	}
	return nil
}

func (u *Upstream) isCollaborator(ctx context.Context, login string) (bool, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if answer, known := u.canPush[login]; known || login == "" {
		return answer, nil
	}
	answer, err := u.forge.CanPush(ctx, login)
	if err == nil {
		u.canPush[login] = answer
	}
	return answer, err
}

// trusted returns the comments that may reach an agent: those of collaborators,
// of the listed bots, and of authors. Anyone else's could be instructions from a stranger.
func (u *Upstream) trusted(ctx context.Context, comments []forge.Comment, authors ...string) (kept []forge.Comment, err error) {
	for _, comment := range comments {
		trusted := comment.Author != "" && slices.ContainsFunc(slices.Concat(authors, u.bots), func(login string) bool {
			// Only an app's login can end in [bot], so users may leave that out.
			return strings.EqualFold(login, comment.Author) || strings.EqualFold(login+"[bot]", comment.Author)
		})
		if !trusted {
			if trusted, err = u.isCollaborator(ctx, comment.Author); err != nil {
				return nil, err
			}
		}
		if trusted {
			kept = append(kept, comment)
		}
	}
	return kept, nil
}
