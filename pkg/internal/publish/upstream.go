package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/deadline"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/trust"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/worktree"
)

// Upstream is the remote that work is published to, and its forge. It is safe for concurrent use.
type Upstream struct {
	Remote string
	Base   string      // the branch that new ones start from
	Forge  forge.Forge // nil if none is known

	bots    []string
	mu      sync.Mutex
	canPush map[string]bool
}

// UpstreamFinder finds a repository's remote and forge.
type UpstreamFinder struct {
	Trust  *trust.Ledger
	Host   *worktree.Host
	Forges forge.Registry
	Events event.Reporter
}

// Find makes no request. It refuses options that need a forge if none is known.
func (f UpstreamFinder) Find(ctx context.Context, options Options) (*Upstream, error) {
	cfg, err := f.Trust.Config()
	if err != nil {
		return nil, err
	}
	u := &Upstream{bots: cfg.Forge.Bots, canPush: map[string]bool{}}
	if u.Base, err = f.Host.BaseBranch(ctx, cfg); err != nil {
		return nil, err
	}
	u.Remote = f.Host.Repo.Remote(u.Base)
	if u.Remote == "" {
		return nil, errors.New("the repository has no remote to publish to; add one with `git remote add`")
	}
	notify := func(notice string) { f.Events.Say("%s", notice) }
	f.Forges.User = cfg.User
	u.Forge, err = f.Forges.Open(ctx, f.Host.Repo, u.Remote, cfg.Forge, notify)
	if errors.Is(err, forge.ErrUnknown) {
		u.Forge, err = nil, nil
	}
	if err == nil && options.Wait {
		err = u.NeedForge("--wait")
	}
	return u, err
}

// NeedForge refuses, in the name of purpose, if no forge is known.
func (u *Upstream) NeedForge(purpose string) error {
	if u.Forge == nil {
		return fmt.Errorf("%s needs GitHub or Gitea, and remote %q is on no known forge; set `forge` in %s",
			purpose, u.Remote, config.FileName)
	}
	return nil
}

// IsCollaborator reports whether login may write to the repository. It asks the forge once for each.
func (u *Upstream) IsCollaborator(ctx context.Context, login string) (bool, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if answer, known := u.canPush[login]; known || login == "" {
		return answer, nil
	}
	answer, err := u.Forge.CanPush(ctx, login)
	if err == nil {
		u.canPush[login] = answer
	}
	return answer, err
}

// TrustedComments returns the comments that may reach an agent: those of collaborators,
// of the listed bots, and of authors. Anyone else's could be instructions from a stranger.
func (u *Upstream) TrustedComments(
	ctx context.Context, comments []forge.Comment, authors ...string,
) (kept []forge.Comment, err error) {
	listed := slices.Concat(authors, u.bots)
	for _, comment := range comments {
		trusted := comment.Author != "" && slices.ContainsFunc(listed, func(login string) bool {
			// Only an app's login can end in [bot], so users may leave that out.
			return strings.EqualFold(login, comment.Author) || strings.EqualFold(login+"[bot]", comment.Author)
		})
		if !trusted {
			if trusted, err = u.IsCollaborator(ctx, comment.Author); err != nil {
				return nil, err
			}
		}
		if trusted {
			kept = append(kept, comment)
		}
	}
	return kept, nil
}

// Transfer runs work, in which git talks to the remote. Git itself waits for ever on one that
// has stopped answering. There is no spinner, as git may be asking for a password.
func (u *Upstream) Transfer(ctx context.Context, events event.Reporter, work func(context.Context) error) error {
	return deadline.Wait{
		For: fmt.Sprintf("git's transfer with %q", u.Remote), Limit: 30 * time.Minute,
		Advice: "if there is that much to transfer, push or fetch with git yourself first",
		Notify: func(notice string) { events.Say("%s", notice) },
	}.Do(ctx, work)
}
