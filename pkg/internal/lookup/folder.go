package lookup

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

// InFolder returns the sandbox whose worktree holds dir. It changes nothing, and reads no file of that worktree.
func InFolder(ctx context.Context, states *state.Store, dir string) (_ state.Record, found bool, _ error) {
	worktree, _ := states.Repo.WorktreeOf(dir)
	if worktree == "" {
		return state.Record{}, false, nil
	}
	records, err := states.All(ctx)
	if err != nil {
		return state.Record{}, false, err
	}
	head := states.Repo.QuickHeads()[worktree]
	onBranch := slices.IndexFunc(records, func(record state.Record) bool { return record.Branch == head })
	users := slices.DeleteFunc(slices.Clone(records), func(record state.Record) bool {
		return record.Worktree() != worktree
	})
	switch {
	case onBranch >= 0 && (records[onBranch].Worktree() == worktree || len(users) == 0 && hasMoved(records[onBranch])):
		return records[onBranch], true, nil
	case len(users) == 1 && !users[0].InMainCheckout(): // it is detached for a rebase, or on another branch for now
		return users[0], true, nil
	}
	return state.Record{}, false, nil
}

// hasMoved reports whether a record no longer tells where its worktree is.
func hasMoved(record state.Record) bool {
	_, err := os.Lstat(filepath.Join(record.Worktree(), ".git"))
	return err != nil || record.Problem != nil
}
