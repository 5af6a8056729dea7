package worktree

import (
	"context"
	"fmt"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// RestoreBranch makes a branch that exists only on a remote, at tip. base is the branch that it
// is to be merged into, and defaultBase the repository's. A branch that exists stays as it is.
func (h *Host) RestoreBranch(ctx context.Context, branch, remote string, tip git.ID, base, defaultBase string) error {
	unlock, err := h.States.LockRepository(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if local, err := h.Repo.Resolve(ctx, git.BranchRef(branch)); local != "" || err != nil {
		return err
	}
	if base != defaultBase {
		if err := h.writeAncestry(ctx, branch, ancestry{bases: []string{base, defaultBase}}); err != nil {
			return err
		}
	}
	err = h.Repo.Store(ctx, "update-ref", "--create-reflog", "-m", "docker sandbox: take up its pull request",
		git.BranchRef(branch), string(tip), "").Run()
	if err != nil {
		return err
	}
	return h.Repo.SetUpstream(ctx, branch, remote)
}

// FastForward moves the branch and its worktree up to a later commit. Git refuses if that would overwrite a file.
func (t *Tree) FastForward(ctx context.Context, to git.ID) error {
	worktree, err := t.OpenOnBranch(ctx)
	if err != nil {
		return err
	}
	return worktree.Git(ctx, "merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", string(to)).Run()
}

// OpenOnBranch returns the worktree, provided that it is on the branch and in no merge or rebase.
func (t *Tree) OpenOnBranch(ctx context.Context) (*git.Repo, error) {
	sandbox := t.sandbox.Record()
	worktree, err := t.Open(ctx)
	if err != nil {
		return nil, err
	} else if worktree == nil {
		return nil, fmt.Errorf("the worktree of %q is gone; `docker sandbox start -d` makes it again", sandbox.Branch)
	}
	operation, err := worktree.Operation(ctx)
	if err != nil {
		return nil, err
	} else if operation != "" {
		return nil, fmt.Errorf("%s is in the middle of a %s; finish or abort that first",
			t.events.Path(worktree.Root), operation)
	}
	head, err := worktree.SymbolicRef(ctx, "HEAD")
	if err == nil && head != git.BranchRef(sandbox.Branch) {
		err = fmt.Errorf("%s is not on branch %q; switch back to that first", t.events.Path(worktree.Root), sandbox.Branch)
	}
	return worktree, err
}
