package checkpoint

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
)

// source is a place where services keep data: a volume, or in mount mode a folder of the worktree.
type source struct {
	// key is the volume's in the project. A folder has that of the volume which replaces it in copy mode.
	key    string
	volume types.VolumeConfig
	folder string
	users  []string // services that can write to it
}

func (s source) String() string {
	if s.folder != "" {
		return "./" + s.folder
	}
	return s.key
}

// The places of a helper container.
const (
	storeDir    = "/store"
	worktreeDir = "/worktree"
)

// path returns where a helper has the source.
func (s source) path() string {
	if s.folder != "" {
		return path.Join(worktreeDir, s.folder)
	}
	return "/volumes/" + s.key
}

func namesOf(sources []source) (list []string) {
	for _, s := range sources {
		list = append(list, s.String())
	}
	return list
}

// possibleSources returns the services' volumes, and the paths that they bind. Those are data only if git ignores them.
func possibleSources(generated *types.Project, worktree string) (sources []source) {
	whole := *generated
	whole.Services = generated.AllServices()
	usersOf := func(uses func(types.ServiceVolumeConfig) bool) []string {
		return slices.DeleteFunc(whole.ServiceNames(), func(name string) bool {
			service := whole.Services[name]
			return len(service.VolumesFrom) == 0 && !slices.ContainsFunc(service.Volumes,
				func(mount types.ServiceVolumeConfig) bool { return !mount.ReadOnly && uses(mount) })
		})
	}
	for _, key := range project.DataVolumes(&whole) {
		users := usersOf(func(mount types.ServiceVolumeConfig) bool { return mount.Source == key })
		sources = append(sources, source{key: key, volume: whole.Volumes[key], users: users})
	}
	for _, folder := range boundPaths(&whole, worktree) {
		users := usersOf(func(mount types.ServiceVolumeConfig) bool {
			bound, inWorktree := fspath.Below(worktree, mount.Source)
			return mount.Type == types.VolumeTypeBind && inWorktree && overlap(bound, folder)
		})
		sources = append(sources, source{key: names.FolderVolume(folder), folder: folder, users: users})
	}
	return sources
}

func overlap(a, b string) bool { return a == "." || a == b || isBelow(a, b) || isBelow(b, a) }

func isBelow(folder, other string) bool { return strings.HasPrefix(other, folder+"/") }

func boundPaths(p *types.Project, worktree string) (paths []string) {
	for name, service := range p.Services {
		for _, mount := range service.Volumes {
			bound, inWorktree := fspath.Below(worktree, mount.Source)
			if name != names.Workspace && mount.Type == types.VolumeTypeBind && !mount.ReadOnly && inWorktree && bound != "." {
				paths = append(paths, bound)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

// sharedVolumes returns those that services write to and that are not the sandbox's own, our caches excepted.
func sharedVolumes(p *types.Project) (keys []string) {
	for name, service := range p.Services {
		for _, mount := range service.Volumes {
			volume, isVolume := p.Volumes[mount.Source]
			isShared := bool(volume.External) && !names.IsGlobalVolume(volume.Name) || volume.DriverOpts["device"] != ""
			if name != names.Workspace && isVolume && isShared && !mount.ReadOnly {
				keys = append(keys, mount.Source)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(keys)))
}

// existingSources leaves the volumes that are among volumes, and the ignored folders. worktree may be nil.
func existingSources(ctx context.Context, possible []source, volumes []string, worktree *git.Repo) (existing []source, _ error) {
	for _, s := range possible {
		exists := slices.Contains(volumes, s.volume.Name)
		isInAnother := func(outer source) bool { return outer.folder != "" && isBelow(outer.folder, s.folder) }
		if s.folder != "" && worktree != nil && isFolder(worktree.Root, s.folder) && !slices.ContainsFunc(existing, isInAnother) {
			var err error
			// Git fails on a path that is inside a submodule, which is no data.
			if exists, err = worktree.Git(ctx, "check-ignore", "--quiet", "--", "./"+s.folder+"/").Test(); err != nil && ctx.Err() != nil {
				return nil, err
			}
		}
		if exists {
			existing = append(existing, s)
		}
	}
	return existing, nil
}

func isFolder(worktree, name string) bool {
	root, err := os.OpenRoot(worktree)
	if err != nil {
		return false
	}
	defer root.Close()
	info, err := root.Lstat(name)
	return err == nil && info.IsDir()
}

// writers returns the running containers to pause for a copy of sources: agents, and the services that use those.
// The workspace is apart, as the code is read through it.
func writers(containers []engine.Container, sources []source) (others, workspace []engine.Container) {
	for _, c := range containers {
		writes := slices.ContainsFunc(sources, func(s source) bool { return slices.Contains(s.users, c.Service) })
		switch {
		case !c.Running || c.Helper:
		case c.Service == names.Workspace && !c.OneOff && writes:
			workspace = append(workspace, c)
		case c.Service == names.Workspace && c.OneOff, writes:
			others = append(others, c)
		}
	}
	return others, workspace
}
