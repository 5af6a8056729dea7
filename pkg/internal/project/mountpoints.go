package project

import (
	"path"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// MountPoint is a path of the worktree that a container mounts something on.
type MountPoint struct {
	Path string // relative to the worktree
	// Source is the host's path, for a bind. That decides whether the point is a file.
	Source string
	IsFile bool
}

// MountPoints returns those of the services that run, whatever is mounted on them. Of the optional services, it
// returns only the volumes' folders, unless words name the service or its profile: git would list an empty file.
func MountPoints(p *types.Project, worktree string, words ...string) (points []MountPoint) {
	for name, service := range p.AllServices() {
		_, runs := p.Services[name]
		runs = runs || slices.ContainsFunc(words, func(word string) bool {
			return word == name || slices.Contains(service.Profiles, strings.TrimPrefix(word, "--profile="))
		})
		add := func(target string, point MountPoint) {
			if !runs && point != (MountPoint{}) {
				return
			}
			outer := enclosingMount(service, target)
			folder, inWorktree := fspath.Below(worktree, outer.Source)
			if rest, _ := fspath.Below(outer.Target, target); inWorktree && isBind(outer) {
				point.Path = path.Join(folder, rest)
				points = append(points, point)
			}
		}
		for _, mount := range service.Volumes {
			point := MountPoint{IsFile: mount.Source == names.InlineVolume}
			if isBind(mount) {
				point.Source = mount.Source
			}
			add(mount.Target, point)
		}
		for _, tmpfs := range service.Tmpfs {
			add(strings.Split(tmpfs, ":")[0], MountPoint{})
		}
		for _, use := range FileUses(p, service) {
			add(use.Target, MountPoint{Source: use.Definition.File, IsFile: use.Definition.File == ""})
		}
	}
	return points
}

// enclosingMount returns the innermost of a service's mounts above target, or an empty one.
func enclosingMount(service types.ServiceConfig, target string) (innermost types.ServiceVolumeConfig) {
	for _, mount := range service.Volumes {
		rest, nested := fspath.Below(mount.Target, target)
		if nested && rest != "." && len(mount.Target) > len(innermost.Target) {
			innermost = mount
		}
	}
	return innermost
}

// GitCovers returns, by service, the paths at which gitLink covers the .git of a writable bind of the worktree.
func GitCovers(p *types.Project, gitLink string) map[string][]string {
	covers := map[string][]string{}
	for name, service := range p.AllServices() {
		for _, mount := range service.Volumes {
			if isBind(mount) && mount.Source == gitLink && !enclosingMount(service, mount.Target).ReadOnly {
				covers[name] = append(covers[name], mount.Target)
			}
		}
	}
	for name, service := range p.AllServices() {
		for _, from := range service.VolumesFrom {
			if other, access, _ := strings.Cut(from, ":"); access != "ro" && len(covers[other]) > 0 {
				covers[name] = append(covers[name], covers[other]...)
			}
		}
	}
	return covers
}
