// Package teardown stops, cleans and prunes sandboxes. It removes nothing until its work is saved.
package teardown

import (
	"context"
	"fmt"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/alloc"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/disk"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/lookup"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/services"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/trust"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/worktree"
)

// Engine is what removing a sandbox needs.
type Engine interface {
	StopAll(ctx context.Context, project string) error
	KillAll(ctx context.Context, project string) error
	Down(ctx context.Context, project string) error
	Destroy(ctx context.Context, project string) error
	StartHelper(ctx context.Context, project string, helper engine.Helper) (containerID string, err error)
	Exec(ctx context.Context, containerID string, process engine.Process) error
	Remove(ctx context.Context, containerID string) error
}

// Remover takes down the sandboxes of one repository.
type Remover struct {
	States        *state.Store
	Finder        *lookup.Finder
	Links         *workspace.Linker
	Host          *worktree.Host
	Trust         *trust.Ledger
	Claims        *alloc.Registry
	Guard         *activity.Guard
	Disk          *disk.Keeper
	CurrentEngine func() engine.Endpoint
	Connect       func(context.Context, state.Record) (Engine, error)
	Events        event.Reporter
}

// engineAndContainers fails if the sandbox's engine does not answer, or is not the one that it was made on.
func (r *Remover) engineAndContainers(ctx context.Context, link *workspace.Link) (Engine, []engine.Container, error) {
	containers, err := link.Stack().Containers(ctx)
	if err != nil {
		return nil, nil, err
	}
	e, err := r.Connect(ctx, link.Record())
	return e, containers, err
}

// Stop stops all that runs in a sandbox, saves its unsynced work, and removes the
// containers and networks. The data, the worktree and the ports stay. Unless yes is set, it asks before it ends
// an agent or a shell.
func (r *Remover) Stop(ctx context.Context, link *workspace.Link, yes bool) error {
	sandbox := link.Record()
	unlock, err := r.States.LockSandbox(ctx, sandbox.Branch)
	if err != nil {
		return err
	}
	defer unlock()
	disruption := activity.Disruption{Sandbox: sandbox.ID, Branch: sandbox.Branch, Doing: "stopping the sandbox", Yes: yes}
	if err := r.Guard.Allow(ctx, disruption); err != nil {
		return err
	}
	e, containers, err := r.engineAndContainers(ctx, link)
	if err != nil {
		return err
	}
	link.Close()
	link.Stack().KeepNetworkLog(ctx, containers)
	defer r.Disk.Trim(ctx, sandbox.Engine)
	defer link.Events().Step("Stopping %s", sandbox.Branch)()
	if services.AnyRunning(containers) {
		link.SaveOtherWorktrees(ctx, containers)
		if err := e.StopAll(ctx, sandbox.Project); err != nil {
			return err
		}
	}
	link.CheckGitFile(ctx)
	var saveErr error
	if len(containers) > 0 || sandbox.Mode == config.Copy {
		saveErr = link.Save(ctx) // the volumes stay, so a failure here loses nothing
	}
	if err := e.Down(ctx, sandbox.Project); err != nil {
		return err
	}
	link.Unmounted()
	if saveErr != nil {
		return fmt.Errorf("sandbox %q is stopped with its work still in its volumes, since saving that failed: %w", sandbox.Branch, saveErr)
	}
	return nil
}
