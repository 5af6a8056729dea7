package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/pathguard"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// RestartFromInside is a restart that the sandbox has asked for, through its agent
// or develop.watch. It uses the project as the user last started it, touches no other
// service, and assumes that the worktree changes under it. It writes only to log.
func (s *Sandbox) RestartFromInside(ctx context.Context, log io.Writer, services []string, build bool) error {
	quiet := s.Quiet(log)
	branch, err := s.presentBranch(ctx)
	if err != nil {
		return err
	}
	unlock, err := quiet.lock(ctx, branch)
	if err != nil {
		return err
	}
	defer unlock()
	current, err := quiet.Open(ctx, branch)
	if err != nil {
		return err
	}
	defer current.Close()
	if current.ToolImage == "" { // nor is it known which services reach the host
		return fmt.Errorf("the sandbox's record has been rebuilt, so the user must first run `docker sandbox start -d %s`", text.Quote(branch))
	}
	r := &innerRestart{Sandbox: current, services: services, build: build}
	if r.engine, _, err = r.Running(ctx, names.Workspace); err != nil {
		return err
	}
	if build && r.Contained() {
		return errors.New("a build can reach any host, so with network.allow only the user may rebuild, by `docker sandbox restart --build`")
	}
	if build && r.Mode == config.Copy { // builds read the host's worktree
		if _, err := r.SyncOut(ctx); err != nil {
			return err
		}
	}
	if r.saved, err = r.savedProject(ctx); err != nil {
		return err
	}
	return r.run(ctx)
}

type innerRestart struct {
	*Sandbox
	services []string
	build    bool
	engine   *engine.Engine
	saved    *types.Project
}

func (r *innerRestart) run(ctx context.Context) error {
	if r.build {
		if err := r.rebuild(ctx); err != nil {
			return err
		}
	}
	part, pinner, err := r.pinnedPart(r.saved, project.WithFollowers(r.saved, r.services))
	if err != nil {
		return err
	}
	if err := r.stopServices(ctx, r.saved, r.services); err != nil {
		return err
	}
	release, err := r.hold(ctx, r.engine, pinner)
	if err != nil {
		return err
	}
	defer release()
	startup, err := r.engine.CreatePart(ctx, part, r.build || pinner.Pinned)
	if err != nil {
		return err
	}
	defer startup.Close()
	return startup.Ready(ctx, project.Started(part)...)
}

func (r *innerRestart) rebuild(ctx context.Context) error {
	builders := project.Builders(r.saved, r.services)
	for _, name := range project.Builders(r.saved, r.Shared) {
		if slices.Contains(builders, name) {
			return fmt.Errorf("the image of %q is for a service that reaches the host, so only the user may rebuild it", name)
		}
	}
	// A template's image holds none of the branch's code, and other sandboxes use it.
	builders = slices.DeleteFunc(builders, func(name string) bool { return r.saved.Services[name].Build.Labels[names.LabelGlobal] != "" })
	if len(builders) == 0 {
		return nil
	}
	part, _, err := r.pinnedPart(r.saved, builders) // for the builds' secrets
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(r.Worktree())
	if err != nil {
		return err
	}
	defer root.Close()
	copier := pathguard.ContextCopier{Worktree: root, Dir: filepath.Join(r.Dir(), "build")}
	_ = os.RemoveAll(copier.Dir) // of a rebuild that was killed
	if err := os.Mkdir(copier.Dir, 0o700); err != nil {
		return err
	}
	defer os.RemoveAll(copier.Dir)
	for name, service := range part.Services {
		if err := copier.Copy(service.Build); err != nil {
			return fmt.Errorf("service %q: %w", name, err)
		}
	}
	return r.engine.EnsureImages(ctx, part, builders...)
}
