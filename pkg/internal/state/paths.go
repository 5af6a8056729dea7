package state

import (
	"cmp"
	"path/filepath"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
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

// GitCover returns the file that the sandbox sees in place of the worktree's .git. It exists only in mount mode.
func (r Record) GitCover() string { return filepath.Join(r.Dir(), "gitlink") }

// MountedFilesDir returns the folder of the small files that we write for containers to mount.
func (r Record) MountedFilesDir() string { return filepath.Join(r.Dir(), "files") }

// HostComposeFile returns the path of the project for a `docker compose` that the user runs themselves.
func (r Record) HostComposeFile() string { return filepath.Join(r.Dir(), "compose-for-host.yaml") }

// HostVariablesFile returns the path of the variables that `env` prints besides the ports.
func (r Record) HostVariablesFile() string { return filepath.Join(r.Dir(), "host-variables.json") }

// Worktree returns the path of the branch's worktree.
func (r Record) Worktree() string { return fspath.Absolute(r.root, r.WorktreePath) }

// SetWorktree points the record at the worktree with the given absolute path.
func (r *Record) SetWorktree(path string) { r.WorktreePath = r.storedPath(path) }

func (r Record) storedPath(path string) string {
	if relative, ok := fspath.Below(r.root, path); ok {
		return relative
	}
	return filepath.ToSlash(path)
}

// Worktrees returns the folder in which we make the worktree.
func (r Record) Worktrees() string {
	return fspath.Absolute(r.root, cmp.Or(r.WorktreesDir, git.WorktreesDir))
}

// placeIn has the worktree made in the folder with the given absolute path.
func (r *Record) placeIn(dir string) {
	if r.WorktreesDir = r.storedPath(dir); r.WorktreesDir == git.WorktreesDir {
		r.WorktreesDir = ""
	}
	r.SetWorktree(r.DefaultWorktree())
}

// DefaultWorktree returns where we would make the worktree.
func (r Record) DefaultWorktree() string {
	return filepath.Join(r.Worktrees(), filepath.FromSlash(r.folderName()))
}

// OwnsWorktree reports whether the worktree is ours to delete.
func (r Record) OwnsWorktree() bool { return r.Worktree() == r.DefaultWorktree() }

// MainCheckout returns the path of the repository's.
func (r Record) MainCheckout() string { return r.root }

// InMainCheckout reports whether the sandbox's worktree is the main checkout.
func (r Record) InMainCheckout() bool { return r.Worktree() == r.root }

func (r Record) folderName() string { return cmp.Or(r.FolderName, r.Branch) }
