package gitsync

import (
	"cmp"
	"context"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// followRename adopts the branch's new name after `git branch -m` on the host, and
// gives it to the sandbox's branch too.
func (r *round) followRename(ctx context.Context) error {
	former := cmp.Or(r.state.Branch, r.FirstBranch, r.Branch)
	if r.Renamed != nil && r.host.head != git.BranchRef(r.Branch) {
		name, err := r.Renamed(ctx)
		if err != nil {
			return err
		}
		if name != r.Branch {
			r.FirstBranch, r.Branch = cmp.Or(r.FirstBranch, r.Branch), name
			if err := r.host.inspect(ctx); err != nil {
				return err
			}
		}
	}
	if former == r.Branch {
		return nil
	}
	if r.sandbox.refs[git.BranchRef(former)] != "" && r.sandbox.head != git.BranchRef(r.Branch) {
		// Git may refuse, as in the middle of a rebase. Sync is then paused, and tries again.
		if renamed, err := r.renameInside(ctx, former); !renamed || err != nil {
			return err
		}
	}
	r.state.Branch = r.Branch
	return r.record()
}

func (r *round) renameInside(ctx context.Context, former string) (renamed bool, err error) {
	// The sandbox may have a branch of the new name already, which is replaced.
	if replaced := r.sandbox.refs[git.BranchRef(r.Branch)]; replaced != "" {
		if err := r.sandbox.fetch(ctx, map[git.ID]string{replaced: "commit"}); err != nil {
			return false, err
		}
		if _, err := r.saveObject(ctx, "branch-"+r.Branch, replaced); err != nil {
			return false, err
		}
	}
	if refused, err := r.session.ask(ctx, "rename", former, r.Branch); refused != "" || err != nil {
		return false, err
	}
	return true, r.sandbox.inspect(ctx)
}
