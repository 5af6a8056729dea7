package sandbox

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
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
