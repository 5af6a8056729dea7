package gitsync

import (
	"context"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// GoBack takes both sides to an earlier snapshot of the host's worktree, or to a commit if earlier has only
// its Head. It first syncs out, and saves all that is there. If that is nothing new, the Saved has no Ref.
func (s *Syncer) GoBack(ctx context.Context, earlier Snapshot) (saved Saved, _ Result, _ error) {
	result, err := s.run(ctx, func(r *round) (err error) {
		if err := r.syncOut(ctx); err != nil {
			return err
		}
		if r.obstacle() != "" {
			return r.paused(Saved{})
		}
		if earlier.Tree == "" {
			if earlier, err = cleanSnapshot(ctx, r.Repo, earlier.Head); err != nil {
				return err
			}
		}
		host := &hostSide{Syncer: s, movesSharedFiles: true}
		host.refs = map[string]git.ID{}
		now, err := host.snapshot(ctx, withFiles)
		if err != nil {
			return err
		}
		if now != earlier {
			if saved, err = r.save(ctx, r.sandbox.name(), now); err != nil {
				return err
			}
			if err := host.check(ctx, now, earlier); err != nil {
				return err
			}
			if err := host.apply(ctx, now, earlier, 0); err != nil {
				return err
			}
		}
		if err := r.inspect(ctx); err != nil {
			return err
		}
		return r.reset(ctx, !r.Layout.SharedWorktree)
	})
	return saved, result, err
}
