package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
)

// ErrNoWorktree means that a folder is not one of the repository's worktrees.
var ErrNoWorktree = errors.New("not a worktree of this repository")

// Worktree is an entry of `git worktree list`. Its folder may be gone.
type Worktree struct {
	Path   string
	Branch string // "" when detached
}

// Worktrees lists the repository's worktrees, the main checkout first.
func (r *Repo) Worktrees(ctx context.Context) ([]Worktree, error) {
	records, err := r.Git(ctx, "worktree", "list", "--porcelain", "-z").Records()
	var list []Worktree
	for _, record := range records {
		if path, ok := strings.CutPrefix(record, "worktree "); ok {
			list = append(list, Worktree{Path: filepath.FromSlash(path)})
		} else if branch, ok := strings.CutPrefix(record, "branch refs/heads/"); ok {
			list[len(list)-1].Branch = branch
		}
	}
	if len(list) == 0 {
		return nil, err
	}
	if !r.Bare {
		list[0].Path = r.Root
		return list, err
	}
	list = list[1:] // the bare folder, which git may show with its HEAD's branch
	if at := slices.IndexFunc(list, func(w Worktree) bool { return w.Path == r.Root }); at > 0 {
		list = slices.Concat(list[at:at+1], list[:at], list[at+1:])
	}
	return list, err
}

// At returns the repository as seen from the worktree at path. The git
// directory comes from the repository's own records, never from path/.git.
func (r *Repo) At(ctx context.Context, path string) (*Repo, error) {
	if path == r.Root {
		return r, nil
	}
	gitDir := r.adminDir(path)
	if link, err := os.Lstat(filepath.Join(path, ".git")); gitDir == "" || err != nil || !link.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: %w", path, ErrNoWorktree)
	}
	worktree := *r
	worktree.Root, worktree.GitDir = path, gitDir
	if r.Config.variesByWorktree() || worktree.keepsLF() {
		return &worktree, worktree.readConfig(ctx)
	}
	return &worktree, nil
}

// Containing returns the worktree that holds dir.
func (r *Repo) Containing(ctx context.Context, dir string) (*Repo, error) {
	dir, err := filepath.EvalSymlinks(dir)
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if worktree, err := r.At(ctx, dir); !errors.Is(err, ErrNoWorktree) {
			return worktree, err
		}
	}
	return r, err
}

func (r *Repo) adminDir(path string) string { return r.adminDirs()[filepath.Clean(path)] }

// adminDirs returns the git directory of each linked worktree, by the worktree's path.
func (r *Repo) adminDirs() map[string]string {
	parent := filepath.Join(r.CommonDir, "worktrees")
	entries, _ := os.ReadDir(parent)
	dirs := map[string]string{}
	for _, entry := range slices.Backward(entries) { // the first of two records wins
		dir := filepath.Join(parent, entry.Name())
		if link, err := os.ReadFile(filepath.Join(dir, "gitdir")); err == nil {
			dirs[filepath.Dir(fspath.Absolute(dir, strings.TrimRight(string(link), "\r\n")))] = dir
		}
	}
	return dirs
}

// AddWorktree registers a worktree for an existing branch and writes no files
// yet, which keeps the part that needs a lock short. CheckOut does the rest.
func (r *Repo) AddWorktree(ctx context.Context, path, branch string) error {
	args := []string{"worktree", "add", "--quiet", "--no-checkout", "--", path, branch}
	// From a worktree with settings of its own, an older git takes the bare folder for a checkout of HEAD's branch.
	if r.Bare && r.Config.Bool("extensions.worktreeconfig") {
		if head, _ := r.bareHead(ctx); head == branch {
			return r.Store(ctx, args...).Run()
		}
	}
	return r.Git(ctx, args...).Run()
}

// sandboxMark is an empty file in the git directory of a worktree that a sandbox has outside WorktreesDir.
const sandboxMark = "docker-sandbox"

// MarkWorktree records that a sandbox can write to the worktree at path, so that no .git below it is trusted.
func (r *Repo) MarkWorktree(path string) error {
	if dir := r.adminDir(path); dir != "" && path != r.Root && !exists(filepath.Join(dir, sandboxMark)) {
		return os.WriteFile(filepath.Join(dir, sandboxMark), nil, 0o644)
	}
	return nil
}

func isMarkedWorktree(dir string) bool {
	gitDir := linkedGitDir(dir)
	return gitDir != "" && exists(filepath.Join(gitDir, sandboxMark))
}

// linkedGitDir returns the folder that the .git file in dir names, or "".
func linkedGitDir(dir string) string {
	file := filepath.Join(dir, ".git")
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() > 4096 {
		return ""
	}
	link, _ := os.ReadFile(file)
	if gitDir, isLink := strings.CutPrefix(strings.TrimSpace(string(link)), "gitdir: "); isLink {
		return fspath.Absolute(dir, gitDir)
	}
	return ""
}

// Export makes a new repository at gitDir with one branch and its tags, and none of this one's settings or hooks.
func (r *Repo) Export(ctx context.Context, branch, gitDir string) error {
	ref := BranchRef(branch)
	for _, args := range [][]string{
		{"init", "--quiet", "--template=", "--object-format=" + cmp.Or(r.Config["extensions.objectformat"], "sha1")},
		{"symbolic-ref", "HEAD", ref},
		{"fetch", "--quiet", "--update-head-ok", "--update-shallow", "--no-write-fetch-head", "--no-recurse-submodules", r.CommonDir, ref + ":" + ref},
		{"read-tree", "HEAD"},
	} {
		// The git that reads it is an image's, which may be too old for a reftable.
		step := command(ctx, filepath.Dir(gitDir), r.env, args...).Env("GIT_DIR="+gitDir, "GIT_DEFAULT_REF_FORMAT=files")
		if err := step.Run(); err != nil {
			return err
		}
	}
	return nil
}

// CheckedOut reports whether the worktree's first checkout has finished.
func (r *Repo) CheckedOut() bool { return exists(filepath.Join(r.GitDir, "index")) }

// CheckOut writes the files of a new worktree, or finishes an interrupted attempt.
func (r *Repo) CheckOut(ctx context.Context) error {
	for _, leftover := range []string{"index.lock", "locked"} {
		if err := os.Remove(filepath.Join(r.GitDir, leftover)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return r.Git(ctx, "read-tree", "--reset", "-u", "HEAD").Run()
}

// CatchUp brings files that are still those of an earlier commit up to HEAD.
func (r *Repo) CatchUp(ctx context.Context, earlier ID) error {
	if err := r.Git(ctx, "read-tree", string(earlier)).Run(); err != nil {
		return err
	}
	return r.Git(ctx, "read-tree", "--reset", "-u", "HEAD").Run()
}

// RepairWorktree reconnects a worktree that moved along with the repository.
func (r *Repo) RepairWorktree(ctx context.Context, path string) error {
	return r.Git(ctx, "worktree", "repair", path).Run()
}

// ForgetWorktree drops git's record of the worktree at path, and of no other.
func (r *Repo) ForgetWorktree(path string) error {
	if dir := r.adminDir(path); dir != "" {
		return os.RemoveAll(dir)
	}
	return nil
}

// Exclude hides patterns in every worktree without editing a tracked file.
func (r *Repo) Exclude(patterns ...string) error {
	file := filepath.Join(r.CommonDir, "info", "exclude")
	content, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	present := strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' || r == '\r' })
	patterns = slices.DeleteFunc(patterns, func(pattern string) bool { return slices.Contains(present, pattern) })
	if len(patterns) == 0 {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	out, err := os.OpenFile(file, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "\n# docker sandbox\n%s\n", strings.Join(patterns, "\n"))
	return errors.Join(err, out.Close())
}

// ObjectDirs returns the repository's object folder and all its alternates.
func (r *Repo) ObjectDirs() []string {
	dirs := []string{filepath.Join(r.CommonDir, "objects")}
	for i := 0; i < len(dirs); i++ {
		content, _ := os.ReadFile(filepath.Join(dirs[i], "info", "alternates"))
		for line := range strings.Lines(string(content)) {
			if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
				continue
			}
			if dir := fspath.Absolute(dirs[i], line); exists(dir) && !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}
