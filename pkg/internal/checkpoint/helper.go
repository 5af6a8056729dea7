package checkpoint

import (
	"cmp"
	"context"
	"path"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/datacopy"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/services"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

// Engine is what the data of a checkpoint needs.
type Engine interface {
	services.Pauser
	Containers(ctx context.Context, project string) ([]engine.Container, error)
	Volumes(ctx context.Context, project string) ([]string, error)
	EnsureVolume(ctx context.Context, project, key string, volume types.VolumeConfig) error
	EnsureImages(ctx context.Context, project *types.Project, rebuild ...string) error
	StartHelper(ctx context.Context, project string, helper engine.Helper) (containerID string, err error)
	Exec(ctx context.Context, containerID string, process engine.Process) error
	Stop(ctx context.Context, containerID string) error
	Kill(ctx context.Context, containerID string) error
	Remove(ctx context.Context, containerID string) error
}

const helperJob = "checkpoint"

// helper is a container that has a store of copies, and a sandbox's sources.
type helper struct {
	datacopy.Store
	remove func()
}

// helperRequest is what a helper mounts. Only restoring writes to the sources.
type helperRequest struct {
	sandbox  state.Record
	owner    state.Record // of the store; another's is read-only
	sources  []source
	restores bool
}

func startHelper(ctx context.Context, e Engine, request helperRequest) (*helper, error) {
	sandbox := request.sandbox
	if err := removeLeftHelpers(ctx, e, sandbox); err != nil {
		return nil, err
	}
	image := cmp.Or(sandbox.ToolImage, sandbox.Image)
	needed := &types.Project{Name: sandbox.Project, Services: types.Services{"helper": {Name: "helper", Image: image}}}
	if err := e.EnsureImages(ctx, needed); err != nil {
		return nil, err
	}
	volume := types.VolumeConfig{
		Name: names.CheckpointVolume(request.owner.Project), Labels: types.Labels{names.LabelID: request.owner.ID},
	}
	if err := e.EnsureVolume(ctx, request.owner.Project, names.CheckpointVolumeKey, volume); err != nil {
		return nil, err
	}
	id, err := e.StartHelper(ctx, sandbox.Project, engine.Helper{
		Image: image, User: "0:0", DisableSELinux: sandbox.DisableSELinux, Job: helperJob, Mounts: request.mounts(),
	})
	if err != nil {
		return nil, err
	}
	exec := func(ctx context.Context, process engine.Process) error { return e.Exec(ctx, id, process) }
	return &helper{Store: datacopy.Store{Dir: storeDir, Exec: exec}, remove: func() { _ = e.Remove(ctx, id) }}, nil
}

// removeLeftHelpers ends the copy of a killed command, which would otherwise go on beside ours.
func removeLeftHelpers(ctx context.Context, e Engine, sandbox state.Record) error {
	containers, err := e.Containers(ctx, sandbox.Project)
	for _, c := range containers {
		if c.Job == helperJob && err == nil {
			err = cmp.Or(e.Kill(ctx, c.ID), e.Remove(ctx, c.ID))
		}
	}
	return err
}

func (r helperRequest) mounts() []engine.Mount {
	store := names.CheckpointVolume(r.owner.Project)
	mounts := []engine.Mount{{Source: store, Target: storeDir, ReadOnly: r.owner.ID != r.sandbox.ID}}
	for _, s := range r.sources {
		if s.folder == "" {
			mounts = append(mounts, engine.Mount{Source: s.volume.Name, Target: s.path(), ReadOnly: !r.restores})
		}
	}
	// The engine would follow a link in place of a folder. In the helper, one leads no further than the container.
	if slices.ContainsFunc(r.sources, func(s source) bool { return s.folder != "" }) {
		mounts = append(mounts,
			engine.Mount{Source: r.sandbox.Worktree(), Target: worktreeDir, Bind: true, ReadOnly: !r.restores},
			engine.Mount{Source: r.sandbox.GitCover(), Target: path.Join(worktreeDir, ".git"), Bind: true, ReadOnly: true})
	}
	return mounts
}
