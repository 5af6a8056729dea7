package project

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"
)

// CheckPaths refuses a path that leaves the worktree through a symbolic link. A
// sandbox can make links, and the engine would follow them with root's rights.
func CheckPaths(project *types.Project, worktree string) error {
	check := func(what string, paths ...string) error {
		for _, path := range paths {
			if relative, ok := below(worktree, path); ok && leavesThroughLink(worktree, path) {
				return fmt.Errorf("%s %q, which leaves the worktree through a symbolic link; replace the link with a file or folder", what, relative)
			}
		}
		return nil
	}
	for _, name := range project.ServiceNames() {
		service := project.Services[name]
		for _, volume := range service.Volumes {
			if volume.Type != types.VolumeTypeBind {
				continue
			}
			if err := check(fmt.Sprintf("service %q binds", name), volume.Source); err != nil {
				return err
			}
		}
		if build := service.Build; build != nil {
			paths := append(slices.Sorted(maps.Values(build.AdditionalContexts)), build.Context, absolute(build.Context, build.Dockerfile))
			if err := check(fmt.Sprintf("service %q builds from", name), paths...); err != nil {
				return err
			}
		}
	}
	return check("a secret or config is the file", filesInWorktree(project, worktree)...)
}

// MountsPartOf reports whether a service mounts a path below the worktree, which
// a sandbox could replace with a link.
func MountsPartOf(project *types.Project, service types.ServiceConfig, worktree string) bool {
	return len(service.Secrets)+len(service.Configs) > 0 && len(filesInWorktree(project, worktree)) > 0 ||
		slices.ContainsFunc(service.Volumes, func(volume types.ServiceVolumeConfig) bool {
			return volume.Type == types.VolumeTypeBind && volume.Source != worktree && within(worktree, volume.Source)
		})
}

// A link to the worktree itself counts, as it would be mounted with its .git uncovered.
func leavesThroughLink(worktree, path string) bool {
	for ; path != worktree; path = filepath.Dir(path) {
		if _, err := os.Lstat(path); err == nil {
			target, err := filepath.EvalSymlinks(path)
			return err != nil || !within(worktree, target) || target == worktree || within(filepath.Join(worktree, ".git"), target)
		}
	}
	return false
}

// MountPoints returns the worktree's folders that volumes are mounted on, which
// the engine would create as root.
func MountPoints(project *types.Project, worktree string) (folders []string) {
	for _, service := range project.Services {
		for _, outer := range service.Volumes {
			base, inWorktree := below(worktree, outer.Source)
			for _, inner := range service.Volumes {
				if rest, nested := below(outer.Target, inner.Target); inWorktree && nested && outer.Type == types.VolumeTypeBind && inner.Type == types.VolumeTypeVolume {
					folders = append(folders, path.Join(base, rest))
				}
			}
		}
	}
	return folders
}
