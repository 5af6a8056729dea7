package installs

import (
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// layout says where the result of a hook in the workspace may be.
type layout struct {
	// volumes are those that are saved. Each is mounted in a helper, under a name that every sandbox has for it.
	volumes []engine.Mount
	// overlooked are the workspace's folders in which a change does not keep the result from being saved.
	overlooked []string
}

// folderName names a volume by where the workspace has it.
func folderName(target string) string { return names.Digest(target)[:12] }

// layoutOf takes the sandbox's own volumes that the workspace can write and that no other running container has.
func layoutOf(generated *types.Project, worktree string, containers []engine.Container) layout {
	var busy []string
	for _, c := range containers {
		if c.Running && !c.Helper && (c.Service != names.Workspace || c.OneOff) {
			for _, mount := range generated.Services[c.Service].Volumes {
				busy = append(busy, mount.Source)
			}
		}
	}
	var l layout
	for _, mount := range generated.Services[names.Workspace].Volumes {
		volume, isVolume := generated.Volumes[mount.Source]
		isOwn := isVolume && !bool(volume.External) && volume.DriverOpts["device"] == ""
		switch {
		case mount.ReadOnly, mount.Source == worktree, names.IsRepositoryVolume(mount.Source), names.IsCacheVolume(volume.Name):
			// Git shows what has changed in the code, and every sandbox has the same caches.
		case isOwn && !slices.Contains(busy, mount.Source):
			if !slices.ContainsFunc(l.volumes, func(other engine.Mount) bool { return other.Source == volume.Name }) {
				l.volumes = append(l.volumes, engine.Mount{Source: volume.Name, Target: "/volumes/" + folderName(mount.Target)})
			}
		default:
			continue
		}
		l.overlooked = append(l.overlooked, mount.Target)
	}
	return l
}

// digest tells layouts apart whose saved installs do not fit each other.
func (l layout) digest() string {
	var targets []string
	for _, mount := range l.volumes {
		targets = append(targets, mount.Target)
	}
	slices.Sort(targets)
	return names.Digest(targets...)
}
