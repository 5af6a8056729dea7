package pathguard

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
)

// Check refuses a path that leaves the worktree through a symbolic link. A
// sandbox can make links, and the engine would follow them with root's rights.
func Check(p *types.Project, worktree string) error {
	check := func(what string, paths ...string) error {
		for _, path := range paths {
			if relative, ok := fspath.Below(worktree, path); ok && leavesThroughLink(worktree, path) {
				return fmt.Errorf("%s %q, which leaves the worktree through a symbolic link; "+
					"replace the link with a file or folder", what, relative)
			}
		}
		return nil
	}
	services := p.AllServices() // the user can start any
	for _, name := range slices.Sorted(maps.Keys(services)) {
		service := services[name]
		for _, volume := range service.Volumes {
			if volume.Type != types.VolumeTypeBind {
				continue
			}
			if err := check(fmt.Sprintf("service %q binds", name), volume.Source); err != nil {
				return err
			}
		}
		if build := service.Build; build != nil {
			paths := slices.Sorted(maps.Values(build.AdditionalContexts))
			paths = append(paths, build.Context, fspath.Absolute(build.Context, build.Dockerfile))
			if err := check(fmt.Sprintf("service %q builds from", name), paths...); err != nil {
				return err
			}
		}
	}
	return check("a secret or config is the file", project.FilesInWorktree(p, worktree)...)
}

// leavesThroughLink resolves the longest part of path that exists. A link to the worktree
// itself counts as leaving, as the worktree would be mounted with its .git uncovered.
func leavesThroughLink(worktree, path string) bool {
	for ; path != worktree; path = filepath.Dir(path) {
		if _, err := os.Lstat(path); err != nil {
			continue
		}
		target, err := filepath.EvalSymlinks(path)
		if err != nil || !fspath.Within(worktree, target) {
			return true
		}
		return target == worktree || fspath.Within(filepath.Join(worktree, ".git"), target)
	}
	return false
}
