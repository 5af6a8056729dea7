package git

import (
	"context"
	"errors"
	"io/fs"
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
	var found []*Repo
	modules := filepath.Join(r.GitDir, "modules")
	if !exists(modules) {
		return nil, nil
	}
	err := filepath.WalkDir(modules, func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || !exists(filepath.Join(dir, "HEAD")) {
			return err
		}
		module, err := newRepo(ctx, "", dir, dir)
		if err != nil {
			return err
		}
		module.Root = fspath.Absolute(dir, module.Config["core.worktree"])
		if strings.HasPrefix(module.Root, r.Root+string(filepath.Separator)) && module.Root != dir && exists(module.Root) {
			nested, err := module.Submodules(ctx)
			if err != nil {
				return err
			}
			found = append(append(found, module), nested...)
		}
		return fs.SkipDir
	})
	return found, err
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
