package worktree

import (
	"context"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

const landingAction = "docker sandbox: land "

// LandingReason returns the entry for the base's reflog, by which Landings knows these branches later.
func LandingReason(branches []string) string { return landingAction + strings.Join(branches, " ") }

// Landings returns the commits to which landing a branch has taken base, as far as its reflog goes.
func (h *Host) Landings(ctx context.Context, base, branch string) (commits []git.ID, _ error) {
	entries, err := h.reflog(ctx, base)
	for _, entry := range entries {
		list, isLanding := strings.CutPrefix(entry.message, landingAction)
		list, _, _ = strings.Cut(list, ":") // git adds what it did
		if isLanding && slices.Contains(strings.Split(list, " "), branch) {
			commits = append(commits, entry.commit)
		}
	}
	return commits, err
}

// wasLandedAsItIs reports whether landing the branch has fast-forwarded the base over tip.
func (t *Tree) wasLandedAsItIs(ctx context.Context, tip git.ID) (bool, error) {
	sandbox := t.sandbox.Record()
	landings, err := t.host.Landings(ctx, sandbox.Base, sandbox.Branch)
	if err != nil || len(landings) == 0 {
		return false, err
	}
	return t.repo.IsAncestor(ctx, tip, landings[0])
}
