package state

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// WorktreesDir returns the folder in which new sandboxes get their worktrees.
func WorktreesDir(repo *git.Repo, cfg config.Config) (string, error) {
	dir, err := config.ResolvePath(repo.Root, cmp.Or(cfg.Worktrees, git.WorktreesDir))
	if err != nil {
		return "", err
	}
	file := config.FileName
	if cfg.SharesWorktrees {
		file = config.UserFileName
	}
	if !fspath.Within(repo.Root, dir) {
		if cfg.SharesWorktrees { // another repository may have the same name, and the same branches
			dir = filepath.Join(dir, filepath.Base(repo.Root)+"-"+names.Digest(repo.Root)[:6])
		}
		dir = resolveLinks(dir) // as git records it
	}
	if fspath.Within(dir, repo.Root) || repo.IsGitData(dir) {
		return "", fmt.Errorf("%s: worktrees: %q holds the repository, or is in its git directory; name a folder for the worktrees alone, such as ../%s.worktrees",
			file, cfg.Worktrees, filepath.Base(repo.Root))
	}
	return dir, nil
}

// resolveLinks resolves as much of a path as exists.
func resolveLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil || filepath.Dir(path) == path {
		return cmp.Or(resolved, path)
	}
	return filepath.Join(resolveLinks(filepath.Dir(path)), filepath.Base(path))
}

// configuredWorktreesDir never fails, since a fault in sandbox.yaml must not hide a sandbox. A start reports it.
func configuredWorktreesDir(repo *git.Repo) string {
	cfg, _ := config.Load(repo.Root)
	dir, _ := WorktreesDir(repo, cfg)
	return cmp.Or(dir, filepath.Join(repo.Root, git.WorktreesDir))
}

// ourFolder is a worktree in a place where we make them.
type ourFolder struct{ dir, branch string }

// ourFolders returns the worktrees below .worktrees and below the configured folder, by their names there.
func ourFolders(repo *git.Repo) map[string]ourFolder {
	folders := map[string]ourFolder{}
	heads := repo.QuickHeads()
	for _, dir := range []string{filepath.Join(repo.Root, git.WorktreesDir), configuredWorktreesDir(repo)} {
		for path, branch := range heads {
			if name, ok := fspath.Below(dir, path); ok {
				folders[name] = ourFolder{dir: dir, branch: branch}
			}
		}
	}
	return folders
}

var numberedFolder = regexp.MustCompile(`-\d+$`)

// isFolderOf reports whether we would have made a worktree of this name for the branch, now
// or under a former name. A worktree that has only been switched to the branch is not its own.
func isFolderOf(ctx context.Context, repo *git.Repo, folder, branch string) bool {
	branches := []string{folder}
	// We number a folder only beside one that has the plain name. Otherwise the user has made it.
	if plain := numberedFolder.ReplaceAllString(folder, ""); plain != folder && ourFolders(repo)[plain].branch != "" {
		branches = append(branches, plain)
	}
	if branch == "" || slices.Contains(branches, branch) {
		return branch != ""
	}
	renames, _ := repo.Renames(ctx, []string{branch})
	return slices.ContainsFunc(renames[branch], func(rename git.Rename) bool { return slices.Contains(branches, rename.From) })
}

// chooseFolder returns where a branch has or will get its worktree. The name also gives its sandbox's id.
// A renamed branch keeps its folder, so the next of that name gets a numbered one.
func chooseFolder(ctx context.Context, repo *git.Repo, branch string, others []Record) (dir, name string) {
	folders := ourFolders(repo)
	free := func(name string) bool {
		return !slices.ContainsFunc(others, func(other Record) bool {
			return other.folderName() == name || other.ID == names.ID(repo.Root, name)
		})
	}
	for name, folder := range folders {
		if folder.branch == branch && free(name) && isFolderOf(ctx, repo, name, branch) {
			return folder.dir, name
		}
	}
	name = branch
	for n := 2; !free(name) || isFolderOf(ctx, repo, name, folders[name].branch); n++ {
		name = fmt.Sprint(branch, "-", n)
	}
	return configuredWorktreesDir(repo), name
}
