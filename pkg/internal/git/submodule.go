package git

import (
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

// HasSubmodules reports whether the worktree declares any submodule.
func (r *Repo) HasSubmodules() bool { return exists(filepath.Join(r.Root, ".gitmodules")) }

// InitSubmodules clones and checks out the submodules of a new worktree.
func (r *Repo) InitSubmodules(ctx context.Context) error {
	err := r.Git(ctx, "submodule", "update", "--quiet", "--init", "--recursive", "--checkout").Env(r.lfEnv()...).Run()
	return errors.Join(err, r.keepLFInSubmodules(ctx))
}

// Submodules returns the worktree's initialised submodules at every depth. It
// finds them from the git directory, since a sandbox can rewrite .gitmodules
// and each submodule's .git file.
func (r *Repo) Submodules(ctx context.Context) ([]*Repo, error) {
	gitDirs, err := submoduleGitDirs(r.GitDir)
	if err != nil {
		return nil, err
	}
	var found []*Repo
	for _, dir := range gitDirs {
		module, err := newRepo(ctx, "", dir, dir)
		if err != nil {
			return nil, err
		}
		module.Root = fspath.Absolute(dir, module.Config["core.worktree"])
		if strings.HasPrefix(module.Root, r.Root+string(filepath.Separator)) && module.Root != dir && exists(module.Root) {
			nested, err := module.Submodules(ctx)
			if err != nil {
				return nil, err
			}
			found = append(append(found, module), nested...)
		}
	}
	return found, nil
}

// submoduleGitDirs returns those directly below a git directory.
func submoduleGitDirs(gitDir string) (dirs []string, _ error) {
	modules := filepath.Join(gitDir, "modules")
	if !exists(modules) {
		return nil, nil
	}
	err := filepath.WalkDir(modules, func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || !exists(filepath.Join(dir, "HEAD")) {
			return err
		}
		dirs = append(dirs, dir)
		return fs.SkipDir
	})
	return dirs, err
}

// SubmoduleStamp returns a text that changes when a submodule is checked out, moved or fetched,
// or "" if there is none. It starts no program.
func (r *Repo) SubmoduleStamp() string { return submoduleStamp(r.GitDir) }

func submoduleStamp(gitDir string) string {
	var stamp strings.Builder
	dirs, _ := submoduleGitDirs(gitDir)
	for _, dir := range dirs {
		for _, name := range []string{"HEAD", "logs/HEAD", "FETCH_HEAD", "config", "refs/tags", "reftable/tables.list"} {
			if info, err := os.Stat(filepath.Join(dir, name)); err == nil {
				fmt.Fprintln(&stamp, dir, name, info.Size(), info.ModTime().UnixNano())
			}
		}
		stamp.WriteString(submoduleStamp(dir))
	}
	return stamp.String()
}

// SubmodulePlace is where a submodule is, with forward slashes.
type SubmodulePlace struct {
	Name string
	Path string // in the top worktree
	// GitDir and ParentGitDir are relative to the top worktree's git directory.
	GitDir, ParentGitDir string
}

// PlaceOf is for one of Submodules. isPlain is false for a name with a newline in it.
func (r *Repo) PlaceOf(module *Repo) (place SubmodulePlace, isPlain bool) {
	parent := filepath.Dir(module.GitDir)
	for parent != r.GitDir && !exists(filepath.Join(parent, "HEAD")) {
		parent = filepath.Dir(parent)
	}
	place.Name, _ = fspath.Below(filepath.Join(parent, "modules"), module.GitDir)
	place.Path, _ = fspath.Below(r.Root, module.Root)
	place.GitDir, _ = fspath.Below(r.GitDir, module.GitDir)
	place.ParentGitDir, _ = fspath.Below(r.GitDir, parent)
	return place, !strings.Contains(place.Path+place.GitDir, "\n")
}

// LinkedSubmodules returns the worktree's submodules whose .git is a file, with no link on the way to it.
func (f GitFile) LinkedSubmodules(ctx context.Context) (places []SubmodulePlace, _ error) {
	if f.GitDir == "" {
		return nil, nil
	}
	worktree := &Repo{Root: f.Worktree, GitDir: f.GitDir}
	modules, err := worktree.Submodules(ctx)
	for _, module := range modules {
		file := filepath.Join(module.Root, ".git")
		resolved, _ := filepath.EvalSymlinks(file)
		info, statErr := os.Lstat(file)
		if place, isPlain := worktree.PlaceOf(module); isPlain && resolved == file && statErr == nil && !info.IsDir() {
			places = append(places, place)
		}
	}
	return places, err
}

// ForeignRepositories returns the gitlinks of head whose folder holds a
// repository that is none of modules: one that was made there and then committed.
func (r *Repo) ForeignRepositories(ctx context.Context, head ID, modules []*Repo) ([]string, error) {
	if head == "" {
		return nil, nil
	}
	entries, err := r.Entries(ctx, head)
	var paths []string
	for path, entry := range entries {
		dir := filepath.Join(r.Root, filepath.FromSlash(path))
		if entry.Mode == GitlinkMode && exists(filepath.Join(dir, ".git")) && !slices.ContainsFunc(modules, func(m *Repo) bool { return m.Root == dir }) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths, err
}
