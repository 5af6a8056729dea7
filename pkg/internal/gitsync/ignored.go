package gitsync

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// checkIgnored fails with a *ConflictError if a new file would replace one that
// no snapshot holds, such as an ignored .env. Git overwrites those silently.
func (h *hostSide) checkIgnored(ctx context.Context, from, to git.ID) error {
	changes, err := h.Repo.Changes(ctx, from, to)
	if err != nil {
		return err
	}
	key := func(name string) string { return name }
	if h.Repo.Config.Bool("core.ignorecase") {
		key = strings.ToLower
	}
	known := map[string]bool{}
	for _, change := range changes {
		known[key(change.Path)] = known[key(change.Path)] || change.From != git.Entry{}
	}
	isKnown := func(name string) bool { return known[key(name)] }

	var clashes []string
	for _, change := range changes {
		// A submodule's files are in no snapshot either.
		wasModule := change.From.Mode == git.GitlinkMode
		if change.To == (git.Entry{}) || change.From != (git.Entry{}) && (!wasModule || change.To.Mode == git.GitlinkMode) {
			continue
		}
		if clash := h.inTheWay(ctx, change, isKnown); clash != "" {
			clashes = append(clashes, clash)
		}
	}
	if len(clashes) > 0 {
		return &ConflictError{Paths: slices.Compact(clashes)}
	}
	return nil
}

// inTheWay returns an unknown file that writing change would destroy, or "".
func (h *hostSide) inTheWay(ctx context.Context, change git.Change, known func(string) bool) string {
	root, name := h.Worktree.Root, ""
	for part := range strings.SplitSeq(change.Path, "/") {
		name = path.Join(name, part)
		info, err := os.Lstat(filepath.Join(root, filepath.FromSlash(name)))
		switch {
		case err != nil, !info.IsDir() && known(name):
			return ""
		case info.IsDir():
			continue
		case name == change.Path && info.Mode().IsRegular():
			if id, _ := h.Worktree.Git(ctx, "hash-object", "--", name).ID(); id == change.To.ID {
				return ""
			}
		}
		return name
	}
	if change.To.Mode == git.GitlinkMode {
		return ""
	}
	clash := ""
	_ = fs.WalkDir(os.DirFS(root), change.Path, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() && !known(name) {
			clash = name
			return fs.SkipAll
		}
		return nil
	})
	return clash
}
