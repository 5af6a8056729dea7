package sandbox

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/pathguard"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
)

// pinnedPart returns some of the services, with no path that the sandbox could turn into a link.
func (s *Sandbox) pinnedPart(saved *types.Project, services []string) (*types.Project, *pathguard.Pinner, error) {
	part, err := project.Part(saved, services)
	if err != nil {
		return nil, nil, err
	}
	root, err := os.OpenRoot(s.Worktree())
	if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	pinner := &pathguard.Pinner{Worktree: root, Dir: filepath.Join(s.Dir(), "pinned")}
	return part, pinner, pinner.Pin(part)
}

func (s *Sandbox) hold(ctx context.Context, e *engine.Engine, pinner *pathguard.Pinner) (release func(), err error) {
	return pathguard.MountPinnedFolders(ctx, e, pathguard.MountRequest{Project: s.Project, ID: s.ID, Worktree: s.Worktree(), Folders: pinner.Folders, Image: s.ToolImage, DisableSELinux: s.NoLabels})
}

// PinWorkspace returns safe replacements for the workspace's mounts of parts of the
// worktree. A container that copies those mounts must have started before release.
func (s *Sandbox) PinWorkspace(ctx context.Context, e *engine.Engine) (mounts []engine.Mount, release func(), err error) {
	if !slices.Contains(s.BindParts, names.Workspace) {
		return nil, func() {}, nil
	}
	saved, err := project.LoadSaved(ctx, s.composeFile())
	if err != nil {
		return nil, nil, err
	}
	part, pinner, err := s.pinnedPart(saved, []string{names.Workspace})
	if err != nil {
		return nil, nil, err
	}
	workspace := part.Services[names.Workspace]
	for i, mount := range workspace.Volumes {
		if mount.Source != saved.Services[names.Workspace].Volumes[i].Source {
			source := cmp.Or(part.Volumes[mount.Source].Name, mount.Source)
			mounts = append(mounts, engine.Mount{Source: source, Target: mount.Target, Bind: mount.Type == types.VolumeTypeBind, ReadOnly: mount.ReadOnly})
		}
	}
	addFile := func(file, folder, target string) {
		if !path.IsAbs(target) {
			target = path.Join(folder, target)
		}
		if filepath.Dir(file) == pinner.Dir {
			mounts = append(mounts, engine.Mount{Source: file, Target: target, Bind: true, ReadOnly: true})
		}
	}
	for _, secret := range workspace.Secrets {
		addFile(part.Secrets[secret.Source].File, "/run/secrets", cmp.Or(secret.Target, secret.Source))
	}
	for _, config := range workspace.Configs {
		addFile(part.Configs[config.Source].File, "/", cmp.Or(config.Target, config.Source))
	}
	release, err = s.hold(ctx, e, pinner)
	return mounts, release, err
}
