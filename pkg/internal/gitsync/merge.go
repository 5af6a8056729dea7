package gitsync

import (
	"context"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// A resolver chooses the version of a path that both sides changed, or reports that it cannot.
type resolver func(path string, ours, theirs git.Entry) (git.Entry, bool, error)

// mergeTrees merges three trees, and fails with a *ConflictError on the paths
// that resolve cannot decide.
func mergeTrees(ctx context.Context, repo *git.Repo, base, ours, theirs git.ID, resolve resolver) (git.ID, error) {
	merged, conflicts, err := repo.MergeTrees(ctx, base, ours, theirs)
	if err != nil || len(conflicts) == 0 {
		return merged, err
	}
	if resolve == nil {
		return "", &ConflictError{Paths: conflicts}
	}
	differences, err := repo.Changes(ctx, ours, theirs)
	if err != nil {
		return "", err
	}
	edits := map[string]git.Entry{}
	for _, change := range differences {
		if !slices.Contains(conflicts, change.Path) {
			continue
		}
		if entry, ok, err := resolve(change.Path, change.From, change.To); err != nil {
			return "", err
		} else if ok {
			edits[change.Path] = entry
		}
	}
	open := slices.DeleteFunc(conflicts, func(path string) bool {
		_, settled := edits[path]
		return settled
	})
	if len(open) > 0 {
		return "", &ConflictError{Paths: open}
	}
	return repo.EditTree(ctx, merged, edits)
}

// overlay returns tree with every path that differs between from and to as in to.
func overlay(ctx context.Context, repo *git.Repo, tree, from, to git.ID) (git.ID, error) {
	changes, err := repo.Changes(ctx, from, to)
	if err != nil {
		return "", err
	}
	edits := make(map[string]git.Entry, len(changes))
	for _, change := range changes {
		edits[change.Path] = change.To
	}
	return repo.EditTree(ctx, tree, edits)
}

// newerThan resolves a path on which one side merely staged or committed the
// file as both had it in shared: the other side's version came later.
func newerThan(ctx context.Context, repo *git.Repo, shared git.ID) resolver {
	var entries map[string]git.Entry
	return func(path string, ours, theirs git.Entry) (_ git.Entry, _ bool, err error) {
		if entries == nil {
			if entries, err = repo.Entries(ctx, shared); err != nil {
				return git.Entry{}, false, err
			}
		}
		if ours == entries[path] {
			return theirs, true, nil
		}
		return ours, theirs == entries[path], nil
	}
}

// mergeWork merges the index and the files of two snapshots, for a branch at head.
func mergeWork(ctx context.Context, repo *git.Repo, head, base, ours, theirs Snapshot) (merged Snapshot, err error) {
	merged = Snapshot{Head: head.Head, Tree: head.Tree, Intent: ours.Intent}
	if theirs.Intent != base.Intent {
		merged.Intent = theirs.Intent
	}
	if merged.Work, err = mergeTrees(ctx, repo, base.Work, ours.Work, theirs.Work, nil); err != nil {
		return Snapshot{}, err
	}
	if ours.Index == ours.Tree && theirs.Index == theirs.Tree {
		merged.Index = head.Tree
		return merged, nil
	}
	merged.Index, err = mergeTrees(ctx, repo, base.Index, ours.Index, theirs.Index, newerThan(ctx, repo, base.Work))
	return merged, err
}
