package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/deadline"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/trust"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/worktree"
)

// Upstream is the remotes that work is published to, and their forge. It is safe for concurrent use.
type Upstream struct {
	forge.Route
	Base  string      // the branch that new ones start from
	Forge forge.Forge // nil if none is known

	host    *worktree.Host
	forges  forge.Registry
	bots    []string
	mu      sync.Mutex
	canPush map[string]bool
	about   *forge.About
}

// UpstreamFinder finds a repository's remote and forge.
type UpstreamFinder struct {
	Trust  *trust.Ledger
	Host   *worktree.Host
	Forges forge.Registry
	// Settings, unless empty, take the place of the configuration's type, address and repository.
	Settings config.Forge
	Events   event.Reporter
}

// Find makes a request only to learn whether the repository is a fork of "upstream".
// It refuses options that need a forge if none is known.
// branch is empty for a batch's new branches.
func (f UpstreamFinder) Find(ctx context.Context, branch string, options Options) (*Upstream, error) {
	cfg, err := f.Trust.Config()
	if err != nil {
		return nil, err
	}
	f.Forges.User = cfg.User
	u := &Upstream{host: f.Host, forges: f.Forges, bots: cfg.Forge.Bots, canPush: map[string]bool{}}
	if f.Settings.Type != "" {
		cfg.Forge = f.Settings
	}
	if u.Base, err = f.Host.BaseBranch(ctx, cfg); err != nil {
		return nil, err
	}
	u.Route = f.Forges.Route(ctx, f.Host.Repo, u.Base, branch, cfg.Forge)
	if u.Remote == "" {
		return nil, errors.New("the repository has no remote to publish to; add one with `git remote add`")
	}
	notify := func(notice string) { f.Events.Say("%s", notice) }
	u.Forge, err = f.Forges.Open(ctx, f.Host.Repo, u.Route, notify)
	if errors.Is(err, forge.ErrUnknown) {
		u.Forge, err = nil, nil
	}
	if u.Forge != nil && u.IsByName {
		// A private copy may have such a remote too, and has pull requests of its own.
		if _, err := u.askAbout(ctx); errors.Is(err, forge.ErrNoFork) {
			f.Forges.IgnoresRemoteNames = true
			return f.Find(ctx, branch, options)
		}
	}
	if err == nil && options.Wait {
		err = u.NeedForge("--wait")
	}
	return u, err
}

// NeedForge refuses, in the name of purpose, if no forge is known.
func (u *Upstream) NeedForge(purpose string) error {
	if u.Forge == nil {
		return fmt.Errorf("%s needs GitHub, GitLab or Gitea, and remote %q is on no known forge; set `forge` in %s",
			purpose, u.Remote, config.FileName)
	}
	return nil
}

// Access returns what another machine needs in order to use the forge.
func (u *Upstream) Access(ctx context.Context) (forge.Access, error) {
	return u.forges.Access(ctx, u.host.Repo, u.Route)
}

// About asks the forge once. What cannot be learnt stays empty, since it only refines a choice or a notice.
func (u *Upstream) About(ctx context.Context) forge.About {
	about, _ := u.askAbout(ctx)
	return about
}

func (u *Upstream) askAbout(ctx context.Context) (forge.About, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.about != nil {
		return *u.about, nil
	}
	about, err := u.Forge.About(ctx)
	if err == nil {
		u.about = &about
	}
	return about, err
}

// CheckAccess finds, before an agent is paid for, what would keep its work from being published. It changes nothing.
func (u *Upstream) CheckAccess(ctx context.Context, events event.Reporter, options Options) error {
	repo := u.host.Repo
	if u.Forge != nil {
		if err := u.Forge.CheckToken(ctx, u.Base, options.Wait); err != nil {
			return err
		}
	}
	if err := u.tryPush(ctx, events); err != nil {
		return fmt.Errorf("git cannot push to remote %q; correct its credentials or, for a fork, "+
			"name that with `git config remote.pushDefault NAME`: %w", u.PushRemote, err)
	}
	if repo.Signs() {
		return repo.TrySigning(ctx)
	}
	return nil
}

func (u *Upstream) tryPush(ctx context.Context, events event.Reporter) error {
	if u.Forge != nil && u.About(ctx).CannotPush {
		if u.PushesOverHTTP() {
			return errors.New("the token's user may only read there")
		}
		events.Warn("the token's user may only read on remote %q; "+
			"the push will fail unless your ssh key is another user's", u.PushRemote)
	}
	commit, err := u.host.Repo.Resolve(ctx, "HEAD")
	if commit == "" {
		return err
	}
	return u.Transfer(ctx, events, u.PushRemote, func(ctx context.Context) error {
		return u.host.Repo.TryPush(ctx, u.PushRemote, commit)
	})
}

// baseTip asks the pull requests' remote where a branch is, and fetches that commit.
func (u *Upstream) baseTip(ctx context.Context, events event.Reporter, branch string) (git.ID, error) {
	return u.tipOn(ctx, events, u.Remote, u.Remote, branch)
}

// pushedTip is baseTip for the repository that is pushed to.
func (u *Upstream) pushedTip(ctx context.Context, events event.Reporter, branch string) (git.ID, error) {
	return u.tipOn(ctx, events, u.PushRemote, cmp.Or(u.PushURL, u.PushRemote), branch)
}

func (u *Upstream) tipOn(
	ctx context.Context, events event.Reporter, remote, source, branch string,
) (tip git.ID, err error) {
	err = u.Transfer(ctx, events, remote, func(ctx context.Context) (err error) {
		tip, err = u.host.Repo.RemoteTip(ctx, source, branch)
		return err
	})
	if err != nil {
		return tip, fmt.Errorf("cannot reach remote %q; check your connection and git's credentials, "+
			"then run this again: %w", remote, err)
	}
	return tip, nil
}

// Fetch updates the remote-tracking branches of the pull requests' remote, with that of base among them.
func (u *Upstream) Fetch(ctx context.Context, events event.Reporter, base string) error {
	return u.Transfer(ctx, events, u.Remote, func(ctx context.Context) error { return u.host.Fetch(ctx, u.Remote, base) })
}

// Transfer runs work, in which git talks to a remote. Git itself waits for ever on one that
// has stopped answering. There is no spinner, as git may be asking for a password.
func (u *Upstream) Transfer(
	ctx context.Context, events event.Reporter, remote string, work func(context.Context) error,
) error {
	return deadline.Wait{
		For: fmt.Sprintf("git's transfer with %q", remote), Limit: 30 * time.Minute,
		Advice: "if there is that much to transfer, push or fetch with git yourself first",
		Notify: func(notice string) { events.Say("%s", notice) },
	}.Do(ctx, work)
}

// ClosesIssuesOn reports whether merging a pull request into base closes the issues that it names.
func (u *Upstream) ClosesIssuesOn(ctx context.Context, base string) bool {
	return cmp.Or(u.About(ctx).ClosingBase, base) == base
}
