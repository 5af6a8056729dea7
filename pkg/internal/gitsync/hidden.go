package gitsync

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// A file that is marked skip-worktree or assume-unchanged is hidden: git ignores
// edits to it. They are private to their side, so sync neither carries nor overwrites
// them. They are saved when the side is about to go.

// hiddenFiles picks the marked paths from the output of `git ls-files -z -v`.
func hiddenFiles(listing string) (paths []string) {
	for record := range strings.SplitSeq(listing, "\x00") {
		if tag, path, _ := strings.Cut(record, " "); tag == "S" || tag == "s" || tag == "h" {
			paths = append(paths, path)
		}
	}
	return paths
}

// revealHidden takes the marks off the files in the scratch index. A file that is
// absent keeps its mark, since a sparse checkout has not deleted it.
func (h *hostSide) revealHidden(ctx context.Context) error {
	listing, err := h.staging(ctx, "ls-files", "-z", "-v").Output()
	present := slices.DeleteFunc(hiddenFiles(listing), func(path string) bool {
		info, err := os.Lstat(filepath.Join(h.Worktree.Root, filepath.FromSlash(path)))
		return err != nil || info.IsDir()
	})
	if err != nil || len(present) == 0 {
		return err
	}
	// Git takes one of these at a time.
	for _, flag := range []string{"--no-skip-worktree", "--no-assume-unchanged"} {
		if err := h.staging(ctx, "update-index", flag, "-z", "--stdin").Input(nulTerminated(present)).Run(); err != nil {
			return err
		}
	}
	return nil
}

// hiddenEditsInTheWay returns the files with hidden edits that a move would overwrite.
// It takes a new snapshot, so the move cannot go on afterwards.
func (r *round) hiddenEditsInTheWay(ctx context.Context, s side, to Snapshot) ([]string, error) {
	visible, err := s.snapshot(ctx, withFiles)
	if err != nil {
		return nil, err
	}
	all, err := s.snapshot(ctx, withHiddenEdits)
	if err != nil {
		return nil, err
	}
	hidden, err := s.hiddenFiles(ctx)
	if err != nil {
		return nil, err
	}
	edited, err := r.changedPaths(ctx, visible.Work, all.Work)
	if err != nil {
		return nil, err
	}
	overwritten, err := r.changedPaths(ctx, visible.Work, to.Work)
	return slices.DeleteFunc(hidden, func(path string) bool { return !edited[path] || !overwritten[path] }), err
}

func (r *round) changedPaths(ctx context.Context, from, to git.ID) (map[string]bool, error) {
	changes, err := r.Repo.Changes(ctx, from, to)
	paths := map[string]bool{}
	for _, change := range changes {
		paths[change.Path] = true
	}
	return paths, err
}

// explainBlockedFiles returns err, unless hidden edits are why the side's files cannot move.
func (r *round) explainBlockedFiles(ctx context.Context, s side, to Snapshot, err error) error {
	paths, lookErr := r.hiddenEditsInTheWay(ctx, s, to)
	switch {
	case lookErr != nil || len(paths) == 0:
		return cmp.Or(lookErr, err)
	case s == side(r.host):
		return &ConflictError{Paths: paths}
	}
	return fmt.Errorf("sync would overwrite the sandbox's edits to %s, which git there is told to overlook; "+
		"in the sandbox, run `git update-index --no-skip-worktree` and `--no-assume-unchanged` on them, and sync again", text.List(paths))
}

// explainUnrestorable is explainBlockedFiles for a restore, which has no conflict to resolve.
func (r *round) explainUnrestorable(ctx context.Context, s side, to Snapshot, err error) error {
	paths, lookErr := r.hiddenEditsInTheWay(ctx, s, to)
	if lookErr != nil || len(paths) == 0 {
		return cmp.Or(lookErr, err)
	}
	return fmt.Errorf("this would overwrite the %s's edits to %s, which git there is told to overlook; run "+
		"`git update-index --no-skip-worktree` and `--no-assume-unchanged` on them, and try again",
		s.name(), text.List(paths))
}
