// Package pathguard keeps a sandbox's symbolic links from leading the engine out of the worktree.
package pathguard

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/docker/compose/v2/pkg/api"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

//go:embed check-mounts.sh
var checkMountsScript string

// Engine is what MountPinnedFolders needs of a Docker engine.
type Engine interface {
	EnsureImages(ctx context.Context, project *types.Project, rebuild ...string) error
	CreateBindVolume(ctx context.Context, name, folder string, labels map[string]string) error
	StartHelper(ctx context.Context, project string, helper engine.Helper) (id string, err error)
	Exec(ctx context.Context, id string, process engine.Process) error
	Remove(ctx context.Context, id string) error
}

// MountRequest names the pinned folders of one sandbox.
type MountRequest struct {
	Project        string
	ID             string // the sandbox's
	Worktree       string
	Folders        []PinnedFolder
	Image          string // of the helper container; no sandbox may have changed it
	DisableSELinux bool
}

// MountPinnedFolders has the engine mount the folders' volumes, and checks what it has mounted.
// Until release is called, a container that starts with one of the volumes gets that same mount.
func MountPinnedFolders(ctx context.Context, e Engine, request MountRequest) (release func(), err error) {
	if len(request.Folders) == 0 {
		return func() {}, nil
	}
	services := types.Services{"helper": {Name: "helper", Image: request.Image}}
	if err := e.EnsureImages(ctx, &types.Project{Name: request.Project, Services: services}); err != nil {
		return nil, err
	}
	helper := engine.Helper{
		Image:          request.Image,
		User:           "0:0",
		DisableSELinux: request.DisableSELinux,
		Mounts:         []engine.Mount{{Source: request.Worktree, Target: "/worktree", Bind: true, ReadOnly: true}},
	}
	labels := map[string]string{api.ProjectLabel: request.Project, names.LabelID: request.ID}
	check := []string{"sh", "-c", checkMountsScript, "check-mounts"}
	for n, pinned := range request.Folders {
		folder := filepath.Join(request.Worktree, pinned.Folder)
		if err := e.CreateBindVolume(ctx, pinned.Volume, folder, labels); err != nil {
			return nil, err
		}
		mount := engine.Mount{Source: pinned.Volume, Target: fmt.Sprint("/held/", n), ReadOnly: true}
		helper.Mounts = append(helper.Mounts, mount)
		check = append(check, pinned.Folder)
	}
	id, err := e.StartHelper(ctx, request.Project, helper)
	if err != nil {
		return nil, err
	}
	release = func() { _ = e.Remove(ctx, id) }
	err = e.Exec(ctx, id, engine.Process{Args: check})
	if err == nil {
		return release, nil
	}
	release()
	if _, failed := errors.AsType[*engine.ExitError](err); failed {
		err = errors.New("a bound folder has changed, or leaves the worktree through a symbolic link; try again")
	}
	return nil, err
}
