// Package worktree is the host's side of a sandbox: it chooses the branch, and makes, judges and
// removes the worktree. It needs no engine.
package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/deadline"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// Host is the user's repository.
type Host struct {
	Repo   *git.Repo // the main checkout
	States *state.Store
	Events event.Reporter
	Asker  event.Asker

	fetched sync.Map // the remotes that a fetch was tried from
}

// Tree is one sandbox's branch and worktree.
type Tree struct {
	host    *Host
	repo    *git.Repo
	sandbox *state.Handle
	events  event.Reporter

	isSettled bool   // followParent has nothing more to do
	fork      git.ID // see ancestry
}

// Tree returns the branch and worktree of a sandbox. Neither has to exist.
func (h *Host) Tree(sandbox *state.Handle) *Tree {
	return &Tree{host: h, repo: h.Repo, sandbox: sandbox, events: h.Events.For(sandbox.Record().ID)}
}

// Open returns a sandbox's worktree, or nil if it is gone.
func (h *Host) Open(ctx context.Context, sandbox state.Record) (*git.Repo, error) {
	worktree, err := h.Repo.At(ctx, sandbox.Worktree())
	repositoryMoved := sandbox.GitCommonDir != "" && sandbox.GitCommonDir != h.Repo.CommonDir
	if errors.Is(err, git.ErrNoWorktree) && repositoryMoved && h.Repo.RepairWorktree(ctx, sandbox.Worktree()) == nil {
		worktree, err = h.Repo.At(ctx, sandbox.Worktree())
	}
	if errors.Is(err, git.ErrNoWorktree) {
		return nil, nil
	}
	return worktree, err
}

// Open returns the worktree, or nil if it is gone.
func (t *Tree) Open(ctx context.Context) (*git.Repo, error) {
	return t.host.Open(ctx, t.sandbox.Record())
}

// Tip returns the branch's commit, or "" if there is no such branch.
func (t *Tree) Tip(ctx context.Context) (git.ID, error) {
	return t.repo.Resolve(ctx, git.BranchRef(t.sandbox.Record().Branch))
}

// Archive returns the sandbox's saved work.
func (t *Tree) Archive() gitsync.Archive {
	return gitsync.Archive{Repo: t.repo, ID: t.sandbox.Record().ID}
}

// SaveCommit keeps a commit under refs/sandbox/, and says where.
func (t *Tree) SaveCommit(ctx context.Context, label string, id git.ID) error {
	saved, _, err := t.Archive().Save(ctx, label, id)
	if err == nil {
		t.events.Say("Saved %s at %s", saved.Describe(), saved.Ref)
	}
	return err
}

// CommittedTip returns the branch's commit, if its worktree holds no other work.
func (t *Tree) CommittedTip(ctx context.Context) (git.ID, error) {
	worktree, err := t.Open(ctx)
	if err != nil {
		return "", err
	}
	if worktree == nil {
		return t.Tip(ctx)
	}
	status, err := worktree.Status(ctx)
	if err != nil {
		return "", err
	}
	if !status.Clean() {
		return "", fmt.Errorf("%s has uncommitted work in %s; commit it, or set it aside with `git stash --include-untracked`",
			t.events.Path(worktree.Root), text.List(status.Paths()))
	}
	return t.Tip(ctx)
}

// Track makes the branch follow the one of the same name on remote, unless it follows another.
func (t *Tree) Track(ctx context.Context, remote string) error {
	branch := t.sandbox.Record().Branch
	if t.repo.Config["branch."+branch+".remote"] != "" {
		return nil
	}
	unlock, err := t.host.States.LockRepository(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return t.repo.SetUpstream(ctx, branch, remote)
}

// fetchLimit ends a fetch from a remote that has stopped answering, since it holds up every other start.
const fetchLimit = 10 * time.Minute

// Fetch updates the remote-tracking branches, one command at a time. It gets those of
// branches that the remote has, even in a clone that follows only some.
func (h *Host) Fetch(ctx context.Context, remote string, branches ...string) error {
	unlock, err := h.States.LockRepository(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	h.fetched.Store(remote, true)
	// No spinner: git may be asking for a password on the terminal.
	h.Events.Say("Fetching from %s", remote)
	wait := deadline.Wait{
		For:    "the fetch from " + remote,
		Limit:  fetchLimit,
		Advice: "run `git fetch " + text.Quote(remote) + "` yourself, or pass --no-fetch",
	}
	return wait.Do(ctx, func(ctx context.Context) error { return h.Repo.Fetch(ctx, remote, branches...) })
}

// RefreshBase fetches from the base branch's remote, unless this command has tried that already.
// A remote that is out of reach gives only a warning.
func (t *Tree) RefreshBase(ctx context.Context) error {
	if _, tried := t.host.fetched.Load(t.repo.Remote(t.sandbox.Record().Base)); tried {
		return nil
	}
	return t.FetchBase(ctx)
}

// FetchBase is RefreshBase however lately this command has fetched.
func (t *Tree) FetchBase(ctx context.Context) error {
	sandbox := t.sandbox.Record()
	remote := t.repo.Remote(sandbox.Base)
	if remote == "" {
		return nil
	}
	if err := t.host.fetchOrWarn(ctx, remote, append([]string{sandbox.Base}, sandbox.Bases...)...); err != nil {
		return err
	}
	return t.followParent(ctx)
}

// fetchOrWarn fails only if ctx ends.
func (h *Host) fetchOrWarn(ctx context.Context, remote string, branches ...string) error {
	if err := h.Fetch(ctx, remote, branches...); err != nil && ctx.Err() == nil {
		h.Events.Warn("could not fetch from %s, going on with what is known: %v", remote, err)
	}
	return ctx.Err()
}

// PutRepositoryIn replaces the .git in a copy of the worktree, which leads to the host's repository, with one of the branch alone.
func (t *Tree) PutRepositoryIn(ctx context.Context, copied string) error {
	gitDir := filepath.Join(copied, ".git")
	if err := os.RemoveAll(gitDir); err != nil {
		return err
	}
	if err := t.repo.Export(ctx, t.sandbox.Record().Branch, gitDir); err != nil {
		return fmt.Errorf("copy the branch's history for a build that uses git: %w", err)
	}
	return nil
}
