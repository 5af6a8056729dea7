package git

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
)

// WorktreeOf returns the innermost worktree that holds target, and its place there, with forward slashes.
// Both are "" if there is none. The target need not exist. Links on the way to the worktree are followed.
func (r *Repo) WorktreeOf(target string) (worktree, below string) {
	folders := map[string]os.FileInfo{}
	for _, folder := range append(slices.Collect(maps.Keys(r.adminDirs())), r.Root) {
		if info, err := os.Stat(folder); err == nil {
			folders[folder] = info
		}
	}
	if resolved, err := filepath.EvalSymlinks(target); err == nil {
		target = resolved
	}
	// Folders are compared, and not their names, which may differ in case.
	for dir := target; ; dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil {
			for folder, known := range folders {
				if os.SameFile(info, known) {
					below, _ = fspath.Below(dir, target)
					return folder, below
				}
			}
		}
		if dir == filepath.Dir(dir) {
			return "", ""
		}
	}
}

// Pathspecs are paths as a user gave them to git.
type Pathspecs struct {
	Dir   string // the user's working folder
	Specs []string
}

// Diff prints the difference between two trees, within paths if there are any. It reads no file of a worktree.
func (r *Repo) Diff(ctx context.Context, out io.Writer, from, to ID, paths Pathspecs, flags ...string) error {
	args := slices.Concat([]string{"diff", "--no-ext-diff", "--no-textconv", "--no-relative", "--submodule=short"},
		flags, []string{string(from), string(to), "--"})
	if len(paths.Specs) == 0 {
		return r.Store(ctx, args...).Stream(out)
	}
	_, folder := r.WorktreeOf(paths.Dir)
	for _, spec := range paths.Specs {
		spec, err := r.pathspecFrom(paths.Dir, folder, spec)
		if err != nil {
			return err
		}
		args = append(args, spec)
	}
	// Git reads paths from its working folder, so it gets an empty one at the same place.
	top, err := os.MkdirTemp("", "docker-sandbox-diff-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(top)
	diff := r.Store(ctx, args...).Env("GIT_WORK_TREE=" + top)
	diff.cmd.Dir = filepath.Join(top, filepath.FromSlash(folder))
	if err := os.MkdirAll(diff.cmd.Dir, 0o700); err != nil {
		return err
	}
	return diff.Stream(out)
}

// pathspecFrom rewrites a path that is absolute, or leads into another worktree, to begin at its worktree's top.
// folder is the place of dir in its own worktree.
func (r *Repo) pathspecFrom(dir, folder, spec string) (string, error) {
	if spec == "" || strings.HasPrefix(spec, ":") {
		return spec, nil
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	target := fspath.Absolute(dir, spec)
	own, _ := r.WorktreeOf(dir)
	// The last part may be a link that git tracks, so it is followed only if it leads to a whole worktree.
	worktree, below := r.WorktreeOf(target)
	if below != "." {
		worktree, below = r.WorktreeOf(filepath.Dir(target))
		below = path.Join(below, filepath.Base(target))
	}
	staysInside := filepath.IsLocal(filepath.Join(filepath.FromSlash(folder), spec)) && !filepath.IsAbs(spec)
	switch {
	case staysInside && (worktree == own || worktree == ""):
		return spec, nil
	case worktree == "":
		return "", fmt.Errorf("the path %q is outside the repository; name one in the main checkout or a worktree", spec)
	case below == ".":
		return ":(top)", nil
	}
	return ":(top)" + below, nil
}
