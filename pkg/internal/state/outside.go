package state

import (
	"os"
	"path/filepath"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// outsideWorktree is the user's note of a worktree that a sandbox mounts, and that is not in git.WorktreesDir.
// Otherwise only its .git would lead to its repository, and the sandbox may have written that.
type outsideWorktree struct {
	git.GitFile
	MainCheckout string `json:"mainCheckout"`
}

func outsideWorktreeFile(worktree string) (string, error) {
	dir, err := store.UserDir()
	return filepath.Join(dir, "worktrees", names.Digest(worktree)[:32]+".json"), err
}

// NoteMountedWorktree must come before a container gets the worktree.
func (s *Store) NoteMountedWorktree(record Record) error {
	if fspath.Within(filepath.Join(record.root, git.WorktreesDir), record.Worktree()) {
		return nil
	}
	file, err := outsideWorktreeFile(record.Worktree())
	if err != nil {
		return err
	}
	return store.Write(file, outsideWorktree{GitFile: s.Repo.GitFiles()[record.Worktree()], MainCheckout: record.root})
}

// ForgetMountedWorktree undoes NoteMountedWorktree.
func (s *Store) ForgetMountedWorktree(record Record) {
	if file, err := outsideWorktreeFile(record.Worktree()); err == nil {
		_ = os.Remove(file)
	}
}

// TrustedFolder returns the folder from which to look for the repository of dir:
// the main checkout if dir is in a noted worktree, and otherwise dir itself.
func TrustedFolder(dir string) string {
	trusted := dir
	dir, err := filepath.EvalSymlinks(dir)
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		file, _ := outsideWorktreeFile(dir)
		if noted, found, _ := store.Read[outsideWorktree](file); found && noted.HasWorktree() {
			trusted = noted.MainCheckout
		}
	}
	return trusted
}
