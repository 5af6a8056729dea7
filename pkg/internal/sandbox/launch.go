package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/docker/compose/v2/pkg/api"
	"golang.org/x/sync/errgroup"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/ui"
)

// launch is one start in progress.
type launch struct {
	*Sandbox
	options StartOptions
	config  config.Config
	isNew   bool

	engine    *engine.Engine
	branch    *branchPlan // nil if the worktree exists
	worktree  *git.Repo
	model     *project.Model
	placed    project.Placement
	generated *types.Project
	busyPorts []int // as the engine has reported
}

// apply can be cut short at any point and run again. The state is recorded
// first, so that clean can find whatever was made.
func (l *launch) apply(ctx context.Context) error {
	digest, err := l.prepareFiles(ctx)
	if err != nil {
		return err
	}
	containers, err := l.engine.Containers(ctx, l.Project)
	if err != nil {
		return err
	}
	if l.branch != nil && len(containers) > 0 {
		// They still have the deleted worktree mounted.
		if err := l.engine.Down(ctx, l.Project); err != nil {
			return err
		}
		containers = nil
	}
	if workspace, running := findContainer(containers, project.Workspace); running && digest == l.Applied && !l.options.Build && l.allReady(containers, project.AwaitedJobs(l.generated)) {
		err = l.deliverCode(ctx, workspace.ID)
	} else {
		err = l.up(ctx, digest)
	}
	if err == nil {
		err = l.runDueHooks(ctx, l.config.Hooks)
	}
	if failure := (*engine.ServiceError)(nil); errors.As(err, &failure) {
		return fmt.Errorf("%w\nCorrect the cause and start again, or remove the sandbox with `docker sandbox clean %s`", err, ui.Quote(l.Branch))
	}
	return err
}

func (l *launch) prepareFiles(ctx context.Context) (digest string, err error) {
	if l.NREPLPort != 0 && l.NREPLPort != l.model.NREPLPort {
		if l.model, err = l.loadModel(ctx, l.config); err != nil {
			return "", err
		}
	}
	if err := l.generate(); err != nil {
		return "", err
	}
	workspace := l.generated.Services[project.Workspace]
	l.Repository, l.Image = l.Repo.CommonDir, api.GetImageNameOrDefault(workspace, l.Project)
	l.Services, l.Volumes = l.generated.ServiceNames(), ownVolumes(l.generated, workspace)
	l.Jobs = project.Jobs(l.generated)
	if err := l.record(); err != nil {
		return "", err
	}
	if l.branch != nil {
		if err := l.addWorktree(ctx, *l.branch); err != nil {
			return "", err
		}
	}
	if l.worktree, err = l.Repo.At(ctx, l.Worktree()); err != nil {
		return "", err
	}
	if err := l.checkOut(ctx, l.worktree); err != nil {
		return "", err
	}
	if err := l.writePortFile(ctx, l.worktree); err != nil {
		return "", err
	}
	if err := project.CheckPaths(l.generated, l.Worktree()); err != nil {
		return "", err
	}
	return l.writeProject(l.generated, l.placed)
}

// ownVolumes returns the workspace's mounts of the volumes that we gave it.
func ownVolumes(generated *types.Project, workspace types.ServiceConfig) []engine.Mount {
	var mounts []engine.Mount
	for _, volume := range workspace.Volumes {
		if slices.Contains(project.OwnedDirs(generated), volume.Target) {
			mounts = append(mounts, engine.Mount{Source: generated.Volumes[volume.Source].Name, Target: volume.Target})
		}
	}
	return mounts
}

func (l *launch) up(ctx context.Context, digest string) error {
	if err := l.engine.EnsureImages(ctx, l.generated, l.options.Build); err != nil {
		return err
	}
	l.Applied = ""
	if err := l.record(); err != nil {
		return err
	}
	startup, err := l.engine.Create(ctx, l.generated)
	if err != nil {
		return err
	}
	defer startup.Close()

	// Services that use the code wait for it to arrive, and for postSyncIn.
	early := l.Services
	hookFirst := l.PostSyncInDue && l.config.Hooks.PostSyncIn != ""
	if l.Mode == config.Copy || hookFirst {
		early = slices.DeleteFunc(slices.Clone(early), l.needsCode)
	}
	early = slices.DeleteFunc(slices.Clone(early), func(name string) bool { return name == project.Workspace })
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return startup.Ready(groupCtx, early...) })
	group.Go(func() error {
		if err := l.startWorkspace(groupCtx, startup); err != nil || hookFirst {
			return err
		}
		return startup.Ready(groupCtx, l.Services...)
	})
	if err := group.Wait(); err != nil {
		return err
	}
	if hookFirst {
		if err := l.runHook(ctx, "postSyncIn", l.config.Hooks.PostSyncIn, &l.PostSyncInDue); err != nil {
			return err
		}
	}
	// This pass also catches a service that exited just after it started.
	if err := startup.Ready(ctx, l.Services...); err != nil {
		return err
	}
	l.Applied = digest
	return l.record()
}

func (l *launch) needsCode(name string) bool {
	service := l.generated.Services[name]
	return project.UsesCode(service, l.Worktree()) || slices.ContainsFunc(service.GetDependencies(), l.needsCode)
}

func (l *launch) startWorkspace(ctx context.Context, startup *engine.Startup) error {
	workspace := startup.Container(project.Workspace)
	if !workspace.Running {
		if err := l.engine.Welcome(ctx, workspace.ID, l.User, project.OwnedDirs(l.generated)); err != nil {
			return err
		}
	}
	if err := startup.Ready(ctx, project.Workspace); err != nil {
		return err
	}
	return l.deliverCode(ctx, workspace.ID)
}

func (l *launch) deliverCode(ctx context.Context, workspace string) error {
	syncer, err := l.attachSyncer(ctx, l.engine, workspace)
	if err != nil {
		return err
	}
	done := l.Console.Step("Syncing the code")
	result, err := syncer.Start(ctx)
	done()
	l.Arrived = result.SandboxChanged && !l.PostSyncInDue
	if err := l.tolerate(l.report(result, err)); err != nil {
		return err
	}
	if l.branch != nil && result.HostChanged && l.Mode == config.Mount {
		// The sandbox's commits came after the new checkout, and their files went with the old one.
		if err := l.worktree.CatchUp(ctx, l.branch.target); err != nil {
			return err
		}
	}
	if l.IncludesDue && l.Mode == config.Copy {
		if err := l.sendIncludes(ctx, l.engine, workspace); err != nil {
			return err
		}
	}
	l.IncludesDue = false
	return l.record()
}
