package sandbox

import (
	"context"
	"fmt"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// ownCommitsMerged reports whether the branch has commits of its own, all of which
// the base has. In doubt it says no. Long-lived branches are never finished with.
func (s *Sandbox) ownCommitsMerged(ctx context.Context, tip git.ID) (bool, error) {
	if s.keepsBranch() {
		return false, nil
	}
	if merged, err := s.merged(ctx, tip); !merged || err != nil {
		return false, err
	}
	if trunk, err := s.onTrunk(ctx, tip); err != nil || !trunk && tip != s.Origin {
		return err == nil, err
	}
	// The history alone cannot tell a branch that the base was fast-forwarded to
	// from one that only caught up with the base.
	if made, err := s.reflogLeadsTo(ctx, s.Branch, "commit", tip); made || err != nil || tip == s.Origin {
		return made, err
	}
	return s.reflogLeadsTo(ctx, s.Base, "merge "+s.Branch+":", tip)
}

// onTrunk reports whether tip is on the base's line of first parents.
func (s *Sandbox) onTrunk(ctx context.Context, tip git.ID) (bool, error) {
	bases, err := s.baseTips(ctx)
	if err != nil {
		return false, err
	}
	for _, base := range bases {
		steps, err := s.Repo.Count(ctx, "--first-parent", string(base), "^"+string(tip))
		if err != nil {
			return false, err
		}
		if reached, err := s.Repo.Resolve(ctx, fmt.Sprintf("%s~%d", base, steps)); reached == tip || err != nil {
			return err == nil, err
		}
	}
	return false, nil
}

// reflogLeadsTo reports whether the last action of a kind on branch gave a commit
// that tip contains.
func (s *Sandbox) reflogLeadsTo(ctx context.Context, branch, action string, tip git.ID) (bool, error) {
	if present, err := s.Repo.Resolve(ctx, git.BranchRef(branch)); present == "" || err != nil {
		return false, err
	}
	entries, err := s.Repo.Store(ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", git.BranchRef(branch), "--").Lines()
	for _, entry := range entries {
		if id, message, _ := strings.Cut(entry, " "); strings.HasPrefix(message, action) {
			return s.Repo.IsAncestor(ctx, git.ID(id), tip)
		}
	}
	return false, err
}
