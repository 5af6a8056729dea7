package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/services"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// ErrNoData means that the sandbox has no private repository to read.
var ErrNoData = errors.New("no data")

func noData(sandbox state.Record) error {
	return fmt.Errorf("sandbox %q has %w yet; start it with `docker sandbox start -d %s`", sandbox.Branch, ErrNoData, text.Quote(sandbox.Branch))
}

// ContainerLayout returns where a sandbox's containers have its code and its private repository.
func ContainerLayout(sandbox state.Record, repo *git.Repo) gitsync.Layout {
	layout := gitsync.Layout{GitDir: names.CodeDir + "/.git", WorkTree: names.CodeDir, Volumes: sandbox.CodeVolumes}
	if sandbox.Mode == config.Mount {
		layout.GitDir, layout.SharedWorktree = names.PrivateGitDir, true
		layout.CoversModules = !sandbox.IsOfFirstRelease()
		for n := range repo.ObjectDirs() {
			layout.Alternates = append(layout.Alternates, names.ObjectsDir(n))
		}
	}
	return layout
}

// SyncerIn returns a syncer that works through the given container. The link reuses it until Close.
func (l *Link) SyncerIn(ctx context.Context, containerID string) (*gitsync.Syncer, error) {
	e, err := l.connect(ctx)
	if err != nil {
		return nil, err
	}
	tree := l.Tree()
	checkout, err := tree.Open(ctx)
	if err != nil {
		return nil, err
	}
	_ = tree.FollowMissingParent(ctx) // sync needs no base, and must still save the work
	sandbox, repo := l.Record(), l.linker.Host.Repo
	l.Close()
	l.syncer = &gitsync.Syncer{
		Repo:        repo,
		Worktree:    checkout,
		Branch:      sandbox.Branch,
		FirstBranch: sandbox.FolderName,
		Renamed:     l.sandbox.FollowRename,
		Base:        sandbox.Base,
		OtherBases:  sandbox.Bases,
		Archive:     tree.Archive(),
		StateDir:    l.syncDir,
		WorkDir:     l.events.WorkDir,
		Layout:      l.linker.Layout(sandbox, repo),
		Executor:    engine.Executor{Engine: e, Container: containerID},
		GitIsIdle: func(ctx context.Context) bool {
			running, err := e.Runs(ctx, sandbox.Project, "git")
			return err == nil && !running
		},
	}
	if l.early.containerID == containerID {
		l.syncer.TakeExecOf(l.early.syncer)
	}
	return l.syncer, nil
}

// LiveSyncer returns a syncer that works through the running workspace.
func (l *Link) LiveSyncer(ctx context.Context) (*gitsync.Syncer, error) {
	if l.syncer != nil {
		return l.syncer, nil
	}
	containerID, err := l.Stack().Running(ctx, names.Workspace)
	if err != nil {
		return nil, err
	}
	return l.SyncerIn(ctx, containerID)
}

// withSyncer calls use with a syncer even if the sandbox is stopped, or its
// worktree is gone: a helper container then stands in for the workspace.
func (l *Link) withSyncer(ctx context.Context, use func(*gitsync.Syncer) error) error {
	if l.syncer != nil {
		return use(l.syncer)
	}
	containers, err := l.Stack().Containers(ctx)
	if err != nil {
		return err
	}
	checkout, err := l.Tree().Open(ctx)
	if err != nil {
		return err
	}
	workspace, running := services.FindRunning(containers, names.Workspace)
	containerID := workspace.ID
	if !running || checkout == nil && l.Record().Mode == config.Mount {
		e, err := l.connect(ctx)
		if err != nil {
			return err
		}
		if containerID, err = l.startHelper(ctx, e, containers, checkout != nil); err != nil {
			return err
		}
		defer func() {
			l.Close()
			_ = e.Remove(ctx, containerID)
		}()
		if err := l.checkHasRepository(ctx, e, containerID); err != nil {
			return err
		}
	}
	syncer, err := l.SyncerIn(ctx, containerID)
	if err != nil {
		return err
	}
	return use(syncer)
}

// checkHasRepository looks in the volume, since sync's own record of it may be lost.
func (l *Link) checkHasRepository(ctx context.Context, e Engine, helperID string) error {
	if gitsync.HasBegun(l.syncDir) {
		return nil
	}
	sandbox := l.Record()
	gitDir := l.linker.Layout(sandbox, l.linker.Host.Repo).GitDir
	err := e.Exec(ctx, helperID, engine.Process{Args: []string{"sh", "-c", `test -e "$0"/HEAD`, gitDir}})
	if exit, ok := errors.AsType[*engine.ExitError](err); ok && exit.Code == 1 {
		return noData(sandbox)
	}
	if err != nil {
		return fmt.Errorf("look into the sandbox's volume: %w", err)
	}
	return nil
}

func (l *Link) startHelper(ctx context.Context, e HelperEngine, containers []engine.Container, hasWorktree bool) (string, error) {
	sandbox := l.Record()
	volumes, err := e.Volumes(ctx, sandbox.Project)
	if err != nil {
		return "", err
	}
	repository := sandbox.RepositoryMount(sandbox.Mode)
	if !slices.Contains(volumes, repository.Source) {
		return "", noData(sandbox)
	}
	image, err := helperImage(ctx, e, sandbox, containers)
	if err != nil {
		return "", err
	}
	mounts := []engine.Mount{repository}
	if home := sandbox.Project + "_" + names.HomeVolume; slices.Contains(volumes, home) { // it may hold other worktrees
		mounts = append(mounts, engine.Mount{Source: home, Target: names.HomeDir, ReadOnly: true})
	}
	if sandbox.Mode == config.Mount {
		for n, dir := range l.linker.Host.Repo.ObjectDirs() {
			mounts = append(mounts, engine.Mount{Source: dir, Target: names.ObjectsDir(n), Bind: true, ReadOnly: true})
		}
		code := engine.Mount{Target: names.CodeDir} // an empty volume
		if hasWorktree {
			code = engine.Mount{Source: sandbox.Worktree(), Target: names.CodeDir, Bind: true, ReadOnly: true}
		}
		mounts = append(mounts, code)
	}
	helper := engine.Helper{Image: image, User: sandbox.User.String(), DisableSELinux: sandbox.DisableSELinux, Mounts: mounts}
	return e.StartHelper(ctx, sandbox.Project, helper)
}

// helperImage prefers the very image of the workspace's container, whose tag may have been removed.
// The containerd image store forgets that one when a build takes its tag, even while containers use it.
func helperImage(ctx context.Context, e HelperEngine, sandbox state.Record, containers []engine.Container) (string, error) {
	if workspace, exists := services.Find(containers, names.Workspace); exists {
		if present, err := e.HasImage(ctx, workspace.ImageID); err != nil || present {
			return workspace.ImageID, err
		}
	}
	present, err := e.HasImage(ctx, sandbox.Image)
	if err == nil && !present {
		err = fmt.Errorf("the workspace's image %s is gone, so the sandbox's work cannot be read; "+
			"get it back with `docker sandbox start -d %s`", sandbox.Image, text.Quote(sandbox.Branch))
	}
	return sandbox.Image, err
}
