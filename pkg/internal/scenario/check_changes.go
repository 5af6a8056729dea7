package scenario

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
)

// changes returns the base branch, and the files that differ from the merge
// base with it, uncommitted and untracked ones included.
func (r *Runner) changes(ctx context.Context) (base string, changed []string, err error) {
	if base, err = r.Manager.BaseBranch(ctx); err != nil {
		return "", nil, err
	}
	ref, err := r.Checkout.SymbolicRef(ctx, "HEAD")
	if err != nil {
		return "", nil, err
	}
	if branch := strings.TrimPrefix(ref, git.BranchRef("")); branch != "" && slices.Contains([]string{"main", "master", base}, branch) {
		return "", nil, fmt.Errorf("❌ On %s. Checkout a feature branch first.", branch) //nolint:staticcheck // a line for people
	}
	work, err := gitsync.HostSnapshot(ctx, r.Checkout)
	if err != nil {
		return "", nil, err
	}
	fork, err := r.Manager.ForkFrom(ctx, base, work.Head)
	if err != nil {
		return "", nil, err
	}
	changes, err := r.Checkout.Changes(ctx, fork, work.Work)
	for _, change := range changes {
		changed = append(changed, change.Path)
	}
	return base, changed, err
}
