package state

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// ourFolders returns the branch of each worktree below .worktrees, by the folder's name there.
func ourFolders(repo *git.Repo) map[string]string {
	folders := map[string]string{}
	for path, branch := range repo.QuickHeads() {
		if folder, err := filepath.Rel(filepath.Join(repo.Root, git.WorktreesDir), path); err == nil && filepath.IsLocal(folder) {
			folders[filepath.ToSlash(folder)] = branch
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
	if plain := numberedFolder.ReplaceAllString(folder, ""); plain != folder && ourFolders(repo)[plain] != "" {
		branches = append(branches, plain)
	}
	if branch == "" || slices.Contains(branches, branch) {
		return branch != ""
	}
	renames, _ := repo.Renames(ctx, []string{branch})
	return slices.ContainsFunc(renames[branch], func(rename git.Rename) bool { return slices.Contains(branches, rename.From) })
}

// chooseFolder returns the name below .worktrees that a branch has or will get, which also gives
// its sandbox's id. A renamed branch keeps its folder, so the next of that name gets a numbered one.
func chooseFolder(ctx context.Context, repo *git.Repo, branch string, others []Record) string {
	folders := ourFolders(repo)
	free := func(folder string) bool {
		return !slices.ContainsFunc(others, func(other Record) bool {
			return other.folderName() == folder || other.ID == names.ID(repo.Root, folder)
		})
	}
	for folder, head := range folders {
		if head == branch && free(folder) && isFolderOf(ctx, repo, folder, branch) {
			return folder
		}
	}
	folder := branch
	for n := 2; !free(folder) || isFolderOf(ctx, repo, folder, folders[folder]); n++ {
		folder = fmt.Sprint(branch, "-", n)
	}
	return folder
}
