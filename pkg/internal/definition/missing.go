package definition

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// MissingPathFallback says what to use for a path that the worktree lacks, such as an ignored one.
type MissingPathFallback int

// The fallbacks. The zero value is for a path that the worktree has.
const (
	UseMainCheckout MissingPathFallback = iota + 1 // the main checkout's, read-only
	UseEmptyFolder                                 // a new folder
)

// MissingPaths looks for the repository's paths that the model needs and the worktree lacks.
// Before there is a worktree, those are the ignored ones.
func (m *Model) MissingPaths(ignored func(relative string) bool) map[string]MissingPathFallback {
	fallbacks := map[string]MissingPathFallback{}
	_, err := os.Stat(m.Worktree)
	hasWorktree := err == nil
	mountPoints := m.nestedMountPoints()
	for relative, writable := range m.neededPaths() {
		if !hasWorktree && (relative == "." || !ignored(relative)) {
			continue
		}
		fallback := UseEmptyFolder
		if main, err := os.Stat(filepath.Join(m.Root, relative)); err == nil && (!writable || !main.IsDir()) {
			fallback = UseMainCheckout
		}
		// A service can make a folder unreadable to the user. That does not mean that it is empty.
		_, err := os.Lstat(m.InWorktree(relative))
		missing := err != nil && !errors.Is(err, fs.ErrPermission)
		mayBePlaceholder := fallback == UseMainCheckout && slices.Contains(mountPoints, relative)
		if missing || mayBePlaceholder && m.isPlaceholder(relative) {
			fallbacks[relative] = fallback
		}
	}
	return fallbacks
}

// neededPaths returns the repository's paths that the model uses, and whether each is there
// to be written to. A folder that one service writes and another reads must be the same folder.
func (m *Model) neededPaths() map[string]bool {
	writable := map[string]bool{}
	inputs := MountedFiles(m.Project)
	for _, service := range m.Project.Services {
		for _, mount := range service.Volumes {
			source, isBind := m.BindSource(mount)
			if relative, ok := m.RepositoryPath(source); ok && isBind {
				writable[relative] = writable[relative] || !mount.ReadOnly
			}
		}
		if service.Build != nil {
			inputs = append(inputs, service.Build.Context)
		}
	}
	for _, input := range inputs {
		if relative, ok := m.RepositoryPath(input); ok {
			writable[relative] = false
		}
	}
	return writable
}

// nestedMountPoints returns the repository's paths that something is mounted on, inside a
// bind of a folder above them. The engine creates those in the worktree, and leaves them.
func (m *Model) nestedMountPoints() (points []string) {
	for _, service := range m.Project.Services {
		targets := mountTargets(service)
		for _, outer := range service.Volumes {
			source, isBind := m.BindSource(outer)
			folder, inRepository := m.RepositoryPath(source)
			for _, target := range targets {
				if rest, nested := fspath.Below(outer.Target, target); isBind && inRepository && nested && rest != "." {
					points = append(points, path.Join(folder, rest))
				}
			}
		}
	}
	return points
}

func mountTargets(service types.ServiceConfig) (targets []string) {
	for _, volume := range service.Volumes {
		targets = append(targets, volume.Target)
	}
	for _, secret := range service.Secrets {
		targets = append(targets, secret.Target)
	}
	for _, config := range service.Configs {
		targets = append(targets, config.Target)
	}
	return targets
}

// isPlaceholder reports whether the worktree has only what the engine leaves at a mount point:
// an empty file or folder that git does not track, where the main checkout's has content.
func (m *Model) isPlaceholder(relative string) bool {
	return isEmpty(m.InWorktree(relative)) && !isEmpty(filepath.Join(m.Root, relative)) && !m.worktreeTracks(relative)
}

func isEmpty(path string) bool {
	info, err := os.Lstat(path)
	if err == nil && info.IsDir() {
		entries, err := os.ReadDir(path)
		return err == nil && len(entries) == 0
	}
	return err == nil && info.Mode().IsRegular() && info.Size() == 0
}

func (m *Model) worktreeTracks(relative string) bool {
	ctx := context.Background() // these commands take no lock, and wait for nothing
	repo, err := git.Open(ctx, m.Root)
	if err == nil {
		repo, err = repo.At(ctx, m.Worktree)
	}
	if err != nil {
		return false
	}
	tracked, _ := repo.Tracks(ctx, relative)
	return tracked
}
