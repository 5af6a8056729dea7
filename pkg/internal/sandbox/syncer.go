package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// attachSyncer returns a syncer that works through the given container, and
// that later calls reuse.
func (s *Sandbox) attachSyncer(ctx context.Context, e *engine.Engine, container string) (*gitsync.Syncer, error) {
	worktree, err := s.openWorktree(ctx)
	if err != nil {
		return nil, err
	}
	layout := gitsync.Layout{GitDir: s.privateGitDir(), WorkTree: names.CodeDir, Volumes: s.CodeVolumes}
	if s.Mode == config.Mount {
		layout.SharedWorktree = true
		for n := range s.Repo.ObjectDirs() {
			layout.Alternates = append(layout.Alternates, names.ObjectsDir(n))
		}
	}
	s.Close()
	s.syncer = &gitsync.Syncer{
		Repo: s.Repo, Worktree: worktree, Branch: s.Branch, Base: s.Base, Archive: s.archive(), StateDir: cmp.Or(s.syncDir, s.Dir()),
		Layout: layout, Executor: engine.Executor{Engine: e, Container: container},
		WorkDir: s.Events.WorkDir, FirstBranch: s.FolderName, Renamed: s.presentBranch,
		GitIsIdle: func(ctx context.Context) bool {
			running, err := e.Runs(ctx, s.Project, "git")
			return err == nil && !running
		},
	}
	return s.syncer, nil
}

// liveSyncer returns a syncer that works through the running workspace.
func (s *Sandbox) liveSyncer(ctx context.Context) (*gitsync.Syncer, error) {
	if s.syncer != nil {
		return s.syncer, nil
	}
	e, workspace, err := s.Running(ctx, names.Workspace)
	if err != nil {
		return nil, err
	}
	return s.attachSyncer(ctx, e, workspace)
}

// errNoData means that the sandbox has no private repository to read.
var errNoData = errors.New("no data")

// withSyncer calls use with a syncer even if the sandbox is stopped, or its
// worktree is gone: a helper container then stands in for the workspace.
func (s *Sandbox) withSyncer(ctx context.Context, use func(*gitsync.Syncer) error) error {
	if s.syncer != nil {
		return use(s.syncer)
	}
	e, containers, err := s.containers(ctx)
	if err != nil {
		return err
	}
	worktree, err := s.openWorktree(ctx)
	if err != nil {
		return err
	}
	workspace, running := findContainer(containers, names.Workspace)
	if !running || worktree == nil && s.Mode == config.Mount {
		if workspace.ID, err = s.startHelper(ctx, e, containers, worktree != nil); err != nil {
			return err
		}
		defer func() {
			s.Close()
			_ = e.Remove(ctx, workspace.ID)
		}()
		if err := s.checkHasRepository(ctx, e, workspace.ID); err != nil {
			return err
		}
	}
	syncer, err := s.attachSyncer(ctx, e, workspace.ID)
	if err != nil {
		return err
	}
	return use(syncer)
}

func (s *Sandbox) noData() error {
	return fmt.Errorf("sandbox %q has %w yet; start it with `docker sandbox start -d %s`", s.Branch, errNoData, text.Quote(s.Branch))
}

// checkHasRepository looks in the volume, since sync's own record of it may be lost.
func (s *Sandbox) checkHasRepository(ctx context.Context, e *engine.Engine, helper string) error {
	if gitsync.HasBegun(cmp.Or(s.syncDir, s.Dir())) {
		return nil
	}
	err := e.Exec(ctx, helper, engine.Process{Args: []string{"sh", "-c", `test -e "$0"/HEAD`, s.privateGitDir()}})
	if exit, ok := errors.AsType[*engine.ExitError](err); ok && exit.Code == 1 {
		return s.noData()
	} else if err != nil {
		return fmt.Errorf("look into the sandbox's volume: %s", err.Error())
	}
	return nil
}

func (s State) privateGitDir() string {
	if s.Mode == config.Mount {
		return names.PrivateGitDir
	}
	return names.CodeDir + "/.git"
}

func (s *Sandbox) startHelper(ctx context.Context, e *engine.Engine, containers []engine.Container, hasWorktree bool) (string, error) {
	volumes, err := e.Volumes(ctx, s.Project)
	if err != nil {
		return "", err
	}
	repository := repositoryMount(s.Project, s.Mode)
	if !slices.Contains(volumes, repository.Source) {
		return "", s.noData()
	}
	helper := engine.Helper{Image: s.Image, User: s.User.String(), DisableSELinux: s.NoLabels, Mounts: []engine.Mount{repository}}
	if home := s.Project + "_" + names.HomeVolume; slices.Contains(volumes, home) { // it may hold other worktrees
		helper.Mounts = append(helper.Mounts, engine.Mount{Source: home, Target: names.HomeDir, ReadOnly: true})
	}
	if at := slices.IndexFunc(containers, func(c engine.Container) bool { return c.Service == names.Workspace && !c.OneOff }); at >= 0 {
		helper.Image = containers[at].ImageID // its tag may have been removed
	} else if present, err := e.HasImage(ctx, s.Image); !present {
		return "", cmp.Or(err, fmt.Errorf("the workspace's image %s is gone, so the sandbox's work cannot be read; get it back with `docker sandbox start -d %s`", s.Image, text.Quote(s.Branch)))
	}
	if s.Mode == config.Mount {
		for n, dir := range s.Repo.ObjectDirs() {
			helper.Mounts = append(helper.Mounts, engine.Mount{Source: dir, Target: names.ObjectsDir(n), Bind: true, ReadOnly: true})
		}
		code := engine.Mount{Target: names.CodeDir} // an empty volume
		if hasWorktree {
			code = engine.Mount{Source: s.Worktree(), Target: names.CodeDir, Bind: true, ReadOnly: true}
		}
		helper.Mounts = append(helper.Mounts, code)
	}
	return e.StartHelper(ctx, s.Project, helper)
}
