package sandbox

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// Diff prints the sandbox's work since the merge base, uncommitted work included.
func (s *Sandbox) Diff(ctx context.Context, out io.Writer, flags ...string) error {
	work, err := s.Peek(ctx)
	if err != nil {
		return err
	}
	fork, err := s.ForkPoint(ctx, work.Head)
	if err != nil {
		return err
	}
	return s.Repo.Store(ctx, slices.Concat([]string{"diff", "--no-ext-diff", "--no-textconv", "--submodule=short"}, flags,
		[]string{string(fork), string(work.Work), "--"})...).Stream(out)
}

// baseTips returns the base branch as it is locally and on the remote. For the
// sandbox of the base branch itself, only the remote's counts, if there is one.
func (s *Sandbox) baseTips(ctx context.Context) ([]git.ID, error) {
	local, remote := git.BranchRef(s.Base), git.RemoteRef(s.Repo.Remote(s.Base), s.Base)
	refs, err := s.Repo.Refs(ctx, local, remote)
	if err == nil && len(refs) == 0 && s.ID != "" {
		if followed, err := s.followBase(ctx); err != nil {
			return nil, err
		} else if followed {
			return s.baseTips(ctx)
		}
	}
	if s.Base == s.Branch && refs[remote] != "" {
		delete(refs, local)
	}
	return slices.DeleteFunc([]git.ID{refs[local], refs[remote]}, func(id git.ID) bool { return id == "" }), err
}

// ForkPoint returns the commit at which head left the base branch, or the empty
// tree if the two have nothing in common.
func (s *Sandbox) ForkPoint(ctx context.Context, head git.ID) (git.ID, error) {
	bases, err := s.baseTips(ctx)
	if err != nil {
		return "", err
	}
	if len(bases) == 0 {
		return "", fmt.Errorf("the base branch %q does not exist; set `base` in sandbox.yaml, and start the sandbox again", s.Base)
	}
	if head != "" {
		if fork, err := s.Repo.MergeBase(ctx, head, bases...); fork != "" || err != nil {
			return fork, err
		}
	}
	return s.Repo.EmptyTree(), nil
}

// BaseBranch returns the branch that new ones start from.
func (m *Manager) BaseBranch(ctx context.Context) (string, error) {
	cfg, err := m.Config()
	if err != nil || cfg.Base != "" {
		return cfg.Base, err
	}
	return m.Repo.DefaultBase(ctx, m.Repo.Remote(""))
}

// ForkFrom is ForkPoint for a branch that has no sandbox.
func (m *Manager) ForkFrom(ctx context.Context, base string, head git.ID) (git.ID, error) {
	return (&Sandbox{Manager: m, State: State{Base: base}}).ForkPoint(ctx, head)
}

// CommitsSince returns the commits of the host's branch that neither the base
// nor since has, oldest first. since may be empty.
func (s *Sandbox) CommitsSince(ctx context.Context, since git.ID) ([]git.Commit, error) {
	known, err := s.baseTips(ctx)
	if err != nil {
		return nil, err
	}
	if s.Base == s.Branch && since != "" {
		known = nil
	}
	args := []string{"--reverse", "--topo-order", git.BranchRef(s.Branch)}
	for _, id := range append(known, since) {
		if id != "" {
			args = append(args, "^"+string(id))
		}
	}
	return s.Repo.Log(ctx, args...)
}

// SaveCommit keeps a commit under refs/sandbox/, and says where.
func (s *Sandbox) SaveCommit(ctx context.Context, label string, id git.ID) error {
	saved, _, err := s.archive().Save(ctx, label, id)
	if err == nil {
		s.Events.Say("Saved %s at %s", saved.Describe(), saved.Ref)
	}
	return err
}

// CommittedTip returns the branch's commit, if its worktree holds no other work.
func (s *Sandbox) CommittedTip(ctx context.Context) (git.ID, error) {
	worktree, err := s.openWorktree(ctx)
	if err != nil {
		return "", err
	}
	if worktree != nil {
		if status, err := worktree.Status(ctx); err != nil {
			return "", err
		} else if !status.Clean() {
			return "", fmt.Errorf("%s has uncommitted work in %s; commit it, or set it aside with `git stash --include-untracked`", shortPath(worktree.Root), text.List(status.Paths()))
		}
	}
	return s.Repo.Resolve(ctx, git.BranchRef(s.Branch))
}

// Track makes the branch follow its namesake on remote, unless it follows another.
func (s *Sandbox) Track(ctx context.Context, remote string) error {
	if s.Repo.Config["branch."+s.Branch+".remote"] != "" {
		return nil
	}
	unlock, err := s.lock(ctx, "")
	if err != nil {
		return err
	}
	defer unlock()
	return s.Repo.SetUpstream(ctx, s.Branch, remote)
}
