package state

import (
	"cmp"
	"path/filepath"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// Dir returns the folder of a sandbox's state.
func Dir(commonDir, id string) string { return filepath.Join(commonDir, "sandbox", id) }

func recordFile(commonDir, id string) string { return filepath.Join(Dir(commonDir, id), "state.json") }

func composeFile(commonDir, id string) string {
	return filepath.Join(Dir(commonDir, id), "compose.yaml")
}

// LogDir returns the folder of the agents' logs.
func (s *Store) LogDir() string { return filepath.Join(s.Repo.CommonDir, "sandbox", "logs") }

// Dir returns the folder of the sandbox's state.
func (r Record) Dir() string { return Dir(r.commonDir, r.ID) }

// ComposeFile returns the path of the project as it was last started.
func (r Record) ComposeFile() string { return composeFile(r.commonDir, r.ID) }

// ApprovedDefinition returns the folder with the approved copy of the branch's definition, or "".
// It is read from there, since the sandbox could change the worktree's copy at any moment.
func (r Record) ApprovedDefinition() string {
	if r.ApprovedDigest == "" {
		return ""
	}
	return filepath.Join(r.Dir(), "definition", r.ApprovedDigest[:12])
}

// PortDecoy returns the file that the sandbox sees in place of the worktree's port file.
// The sandbox writes to it, so it stays out of the repository.
func (r Record) PortDecoy() (string, error) {
	cache, err := store.CacheDir()
	return filepath.Join(cache, "decoys", r.ID), err
}

// Worktree returns the path of the branch's worktree.
func (r Record) Worktree() string {
	path := filepath.FromSlash(r.WorktreePath)
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(r.root, path)
}

// SetWorktree points the record at the worktree with the given absolute path.
func (r *Record) SetWorktree(path string) {
	if relative, err := filepath.Rel(r.root, path); err == nil && filepath.IsLocal(relative) {
		path = relative
	}
	r.WorktreePath = filepath.ToSlash(path)
}

// DefaultWorktree returns where we would make the worktree.
func (r Record) DefaultWorktree() string {
	return filepath.Join(r.root, git.WorktreesDir, filepath.FromSlash(r.folderName()))
}

// OwnsWorktree reports whether the worktree is ours to delete.
func (r Record) OwnsWorktree() bool { return r.Worktree() == r.DefaultWorktree() }

// InMainCheckout reports whether the sandbox's worktree is the main checkout.
func (r Record) InMainCheckout() bool { return r.Worktree() == r.root }

func (r Record) folderName() string { return cmp.Or(r.FolderName, r.Branch) }
