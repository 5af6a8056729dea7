// Package inside carries out the restarts that a sandbox asks for, through its agent or develop.watch.
// It uses the project as the user last started it, touches no other service, and assumes that the
// worktree changes under it.
package inside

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
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// Engine is what a restart needs.
type Engine interface {
	pathguard.Engine
	CreatePart(ctx context.Context, p *types.Project, changed bool) (*engine.Startup, error)
}

// Restarter restarts services of one repository's sandboxes.
type Restarter struct {
	States *state.Store
	// ForLog returns what a restart works with, reporting only to log.
	ForLog func(log io.Writer) Tools
}

// Tools are what one restart works with.
type Tools struct {
	Open    func(ctx context.Context, branch string) (*workspace.Link, error)
	Connect func(context.Context, state.Record) (Engine, error)
}

// Restart restarts services and waits until they are ready. With build, their images are built first.
func (r *Restarter) Restart(ctx context.Context, sandbox state.Record, log io.Writer, services []string, build bool) error {
	branch, err := r.States.Handle(sandbox).FollowRename(ctx)
	if err != nil {
		return err
	}
	unlock, err := r.States.LockSandbox(ctx, branch)
	if err != nil {
		return err
	}
	defer unlock()
	tools := r.ForLog(log)
	link, err := tools.Open(ctx, branch)
	if err != nil {
		return err
	}
	defer link.Close()
	if err := prepare(ctx, link, build); err != nil {
		return err
	}
	e, err := tools.Connect(ctx, link.Record())
	if err != nil {
		return err
	}
	saved, err := link.Stack().SavedProject(ctx)
	if err != nil {
		return err
	}
	if build {
		if err := rebuild(ctx, e, link, saved, services); err != nil {
			return err
		}
	}
	return restart(ctx, e, link, saved, services, build)
}

// prepare refuses what the sandbox may not do, and brings the code to where a build reads it.
func prepare(ctx context.Context, link *workspace.Link, build bool) error {
	sandbox := link.Record()
	if sandbox.ToolImage == "" { // nor is it known which services reach the host
		return fmt.Errorf("the sandbox's record has been rebuilt, so the user must first run `docker sandbox start -d %s`",
			text.Quote(sandbox.Branch))
	}
	if _, err := link.Stack().Running(ctx, names.Workspace); err != nil {
		return err
	}
	if build && sandbox.Contained() {
		return errors.New("a build can reach any host, so with network.allow only the user may rebuild, by `docker sandbox restart --build`")
	}
	if build && sandbox.Mode == config.Copy { // builds read the host's worktree
		_, err := link.SyncOut(ctx)
		return err
	}
	return nil
}

func restart(ctx context.Context, e Engine, link *workspace.Link, saved *types.Project, services []string, rebuilt bool) error {
	stack := link.Stack()
	pathguard.MakeMountPoints(saved, link.Record().Worktree())
	part, pinner, err := stack.PinnedPart(saved, project.WithFollowers(saved, services))
	if err != nil {
		return err
	}
	if err := stack.Stop(ctx, saved, services); err != nil {
		return err
	}
	release, err := stack.MountPinnedFolders(ctx, e, pinner)
	if err != nil {
		return err
	}
	defer release()
	startup, err := e.CreatePart(ctx, part, rebuilt || pinner.Pinned)
	if err != nil {
		return err
	}
	defer startup.Close()
	return startup.Ready(ctx, project.Started(part)...)
}

// toRebuild returns the services whose builds make the images of services.
func toRebuild(saved *types.Project, services, hostAccess []string) ([]string, error) {
	builders := project.Builders(saved, services)
	for _, name := range project.Builders(saved, hostAccess) {
		if slices.Contains(builders, name) {
			return nil, fmt.Errorf("the image of %q is for a service that reaches the host, so only the user may rebuild it", name)
		}
	}
	// A template's image holds none of the branch's code, and other sandboxes use it.
	return slices.DeleteFunc(builders, func(name string) bool {
		return saved.Services[name].Build.Labels[names.LabelGlobal] != ""
	}), nil
}

// rebuild builds from copies of the contexts, which the sandbox cannot change meanwhile.
func rebuild(ctx context.Context, e Engine, link *workspace.Link, saved *types.Project, services []string) error {
	sandbox := link.Record()
	builders, err := toRebuild(saved, services, sandbox.HostAccess)
	if len(builders) == 0 {
		return err
	}
	part, _, err := link.Stack().PinnedPart(saved, builders) // for the builds' secrets
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(sandbox.Worktree())
	if err != nil {
		return err
	}
	defer root.Close()
	copier := pathguard.ContextCopier{Worktree: root, Dir: filepath.Join(sandbox.Dir(), "build")}
	_ = os.RemoveAll(copier.Dir) // of a rebuild that was killed
	if err := os.Mkdir(copier.Dir, 0o700); err != nil {
		return err
	}
	defer os.RemoveAll(copier.Dir)
	for name, service := range part.Services {
		_, needsGit := pathguard.SeesGit(root, service.Build)
		err := copier.Copy(service.Build)
		if err == nil && needsGit {
			err = link.Tree().PutRepositoryIn(ctx, service.Build.Context)
		}
		if err != nil {
			return fmt.Errorf("service %q: %w", name, err)
		}
	}
	return e.EnsureImages(ctx, part, builders...)
}
