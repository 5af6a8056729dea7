package git

import (
	"context"
	"slices"
)

// MergeConflicts returns the places where a merge of two commits would conflict. It changes no ref and no file.
func (r *Repo) MergeConflicts(ctx context.Context, ours, theirs ID) ([]string, error) {
	records, err := r.Store(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", "--", string(ours), string(theirs)).Records()
	// The first record is the merged tree. Exit code 1 without one is a failure.
	if err == nil || !ExitedWith(err, 1) || len(records) == 0 {
		return nil, err
	}
	paths := slices.DeleteFunc(records[1:], func(path string) bool { return path == "" })
	if len(paths) == 0 {
		return []string{"a renamed folder"}, nil // the one kind of conflict for which git names no path
	}
	return paths, nil
}
