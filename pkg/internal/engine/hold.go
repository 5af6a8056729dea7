package engine

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/docker/compose/v2/pkg/api"
	"github.com/docker/docker/api/types/volume"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
)

//go:embed hold.sh
var holdScript string

// Hold is a set of pinned folders.
type Hold struct {
	Project  string
	ID       string // the sandbox's
	Worktree string
	Folders  []project.PinnedFolder
	Image    string // one that no sandbox has had a hand in
	NoLabels bool
}

// Hold has the engine mount the folders' volumes, and checks what it has mounted.
// Until release, a container that starts with one of them gets that same mount.
func (e *Engine) Hold(ctx context.Context, hold Hold) (release func(), err error) {
	if len(hold.Folders) == 0 {
		return func() {}, nil
	}
	if err := e.EnsureImages(ctx, &types.Project{Name: hold.Project, Services: types.Services{"helper": {Name: "helper", Image: hold.Image}}}); err != nil {
		return nil, err
	}
	helper := Helper{Image: hold.Image, User: "0:0", NoLabels: hold.NoLabels, Mounts: []Mount{{Source: hold.Worktree, Target: "/worktree", Bind: true, ReadOnly: true}}}
	check := []string{"sh", "-c", holdScript, "hold"}
	for n, pinned := range hold.Folders {
		if _, err := e.api.VolumeCreate(ctx, volume.CreateOptions{
			Name: pinned.Volume, Labels: map[string]string{api.ProjectLabel: hold.Project, project.LabelID: hold.ID},
			DriverOpts: map[string]string{"type": "none", "o": "bind", "device": filepath.Join(hold.Worktree, pinned.Folder)},
		}); err != nil {
			return nil, err
		}
		helper.Mounts = append(helper.Mounts, Mount{Source: pinned.Volume, Target: fmt.Sprint("/held/", n), ReadOnly: true})
		check = append(check, pinned.Folder)
	}
	id, err := e.StartHelper(ctx, hold.Project, helper)
	if err != nil {
		return nil, err
	}
	release = func() { _ = e.Remove(ctx, id) }
	if err = e.Exec(ctx, id, Process{Args: check}); err == nil {
		return release, nil
	}
	release()
	if _, failed := errors.AsType[*ExitError](err); failed {
		err = errors.New("a bound folder has changed, or leaves the worktree through a symbolic link; try again")
	}
	return nil, err
}
