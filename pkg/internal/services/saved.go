package services

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/pathguard"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// SavedProject returns the project as it was last started, if its paths are still safe.
func (s Stack) SavedProject(ctx context.Context) (*types.Project, error) {
	saved, err := project.LoadSaved(ctx, s.sandbox.ComposeFile())
	if err != nil {
		return nil, err
	}
	saved.ComposeFiles = []string{s.sandbox.ComposeFile()}
	return saved, pathguard.Check(saved, s.sandbox.Worktree())
}

// ComposeRunner runs Compose's own command line.
type ComposeRunner interface {
	RunCompose(ctx context.Context, args []string, hooks engine.RemovalHooks, checkFiles func([]string) error) error
	VolumeRenewer
}

// VolumeRenewer has services' volumes filled from their images again.
type VolumeRenewer interface {
	RenewVolumes(ctx context.Context, project, image string, volumesByService map[string][]string) error
	ChownVolumes(ctx context.Context, project, image string, volumes []string, user names.User) error
}

// RenewVolumes empties the volumes that the files of services leave anonymous, and removes those services' containers.
func (s Stack) RenewVolumes(ctx context.Context, e VolumeRenewer, services []string) error {
	volumes := map[string][]string{}
	for _, name := range services {
		for _, key := range s.sandbox.Anonymous[name] {
			if name != names.Workspace { // shells and agents are in it
				volumes[name] = append(volumes[name], s.sandbox.Project+"_"+key)
			}
		}
	}
	return e.RenewVolumes(ctx, s.sandbox.Project, s.sandbox.Image, volumes)
}

// Compose runs any Compose command on the sandbox's project, with start's check of its paths.
// The hooks are called before the command removes containers, or the volume of the sandbox's repository.
func (s Stack) Compose(ctx context.Context, runner ComposeRunner, args []string, hooks engine.RemovalHooks) error {
	saved, err := s.SavedProject(ctx)
	if err != nil {
		return err
	}
	if err := s.sandbox.RefuseIfMidRewind(); err != nil {
		s.events.Warn("%v", err)
	}
	pathguard.MakeMountPoints(saved, s.sandbox.Worktree(), args...)
	for key, volume := range saved.Volumes {
		if names.IsRepositoryVolume(key) {
			hooks.Volumes = append(hooks.Volumes, volume.Name)
		}
	}
	args = append([]string{"--file", s.sandbox.ComposeFile(), "--project-name", s.sandbox.Project}, args...)
	renewed := false
	hooks.Renew = func(ctx context.Context, services []string) error {
		renewed = true
		return s.RenewVolumes(ctx, runner, services)
	}
	err = runner.RunCompose(ctx, args, hooks, definition.CheckAddedFiles)
	if volumes := project.PackageVolumes(saved, nil); err == nil && renewed && len(volumes) > 0 {
		return runner.ChownVolumes(ctx, s.sandbox.Project, s.sandbox.Image, volumes, s.sandbox.User)
	}
	return err
}

// PinnedPart returns some of the services, with no path that the sandbox could turn into a link.
func (s Stack) PinnedPart(saved *types.Project, services []string) (*types.Project, *pathguard.Pinner, error) {
	part, err := project.Part(saved, services)
	if err != nil {
		return nil, nil, err
	}
	root, err := os.OpenRoot(s.sandbox.Worktree())
	if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	pinner := &pathguard.Pinner{Worktree: root, Dir: filepath.Join(s.sandbox.Dir(), "pinned")}
	return part, pinner, pinner.Pin(part)
}

// MountPinnedFolders makes the folders of a pinned part available to containers that start before release.
func (s Stack) MountPinnedFolders(ctx context.Context, e pathguard.Engine, pinner *pathguard.Pinner) (release func(), err error) {
	if len(pinner.Folders) > 0 {
		// Another command would take a volume that has no container yet for an unused one.
		unlock, err := store.Lock(ctx, pinner.Dir+".lock")
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	return pathguard.MountPinnedFolders(ctx, e, pathguard.MountRequest{
		Project: s.sandbox.Project, ID: s.sandbox.ID, Worktree: s.sandbox.Worktree(),
		Folders: pinner.Folders, Image: s.sandbox.ToolImage, DisableSELinux: s.sandbox.DisableSELinux,
	})
}

// PinWorkspace returns safe replacements for the workspace's mounts of parts of the
// worktree. A container that copies those mounts must have started before release.
func (s Stack) PinWorkspace(ctx context.Context, e pathguard.Engine) (mounts []engine.Mount, release func(), err error) {
	if !slices.Contains(s.sandbox.SubpathBinders, names.Workspace) {
		return nil, func() {}, nil
	}
	saved, err := project.LoadSaved(ctx, s.sandbox.ComposeFile())
	if err != nil {
		return nil, nil, err
	}
	part, pinner, err := s.PinnedPart(saved, []string{names.Workspace})
	if err != nil {
		return nil, nil, err
	}
	release, err = s.MountPinnedFolders(ctx, e, pinner)
	return replacedMounts(saved, part, pinner.Dir), release, err
}

// replacedMounts returns the workspace's mounts that pinning has changed. pinnedDir holds the copies of files.
func replacedMounts(saved, part *types.Project, pinnedDir string) (mounts []engine.Mount) {
	workspace := part.Services[names.Workspace]
	for i, mount := range workspace.Volumes {
		if mount.Source != saved.Services[names.Workspace].Volumes[i].Source {
			mounts = append(mounts, engine.Mount{
				Source: cmp.Or(part.Volumes[mount.Source].Name, mount.Source), Target: mount.Target,
				Bind: mount.Type == types.VolumeTypeBind, ReadOnly: mount.ReadOnly,
			})
		}
	}
	for _, use := range project.FileUses(part, workspace) {
		if file := use.Definition.File; filepath.Dir(file) == pinnedDir {
			mounts = append(mounts, engine.Mount{Source: file, Target: use.Target, Bind: true, ReadOnly: true})
		}
	}
	return mounts
}
