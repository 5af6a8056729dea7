package teardown

import (
	"context"
	"errors"
	"fmt"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/services"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// judgeFailedSave returns the refusal to remove a sandbox whose work could not be saved, or nil to discard that work.
func judgeFailedSave(branch string, saveErr error, force bool) error {
	switch {
	case errors.Is(saveErr, store.ErrStillLocked): // the work can be saved, only not just now
		return saveErr
	case !force:
		return fmt.Errorf("sandbox %q is kept, because its work could not be saved: %w\n"+
			"Correct that and run this again; `clean --force` would discard the work", branch, saveErr)
	}
	return nil
}

// saveOrRefuse fails unless save succeeds, or force is set.
func saveOrRefuse(ctx context.Context, link *workspace.Link, save func(context.Context) error, force bool) error {
	saveErr := save(ctx)
	if saveErr == nil || ctx.Err() != nil {
		return saveErr
	}
	if refusal := judgeFailedSave(link.Record().Branch, saveErr, force); refusal != nil {
		return refusal
	}
	link.Events().Warn("discarding work that could not be saved: %v", saveErr)
	return nil
}

// stopWritersAndSave must come before anything removes the sandbox's volumes. Stopping
// first leaves no moment in which a commit could follow the last save. After a save,
// check may still refuse.
func stopWritersAndSave(ctx context.Context, e Engine, link *workspace.Link, containers []engine.Container, force bool, check func() error) error {
	sandbox, wasRunning := link.Record(), services.AnyRunning(containers)
	defer link.Events().Step("Saving the work of %s", sandbox.Branch)() // one step for both saves
	saveAndCheck := func() error {
		if err := saveOrRefuse(ctx, link, link.SaveAll, force); err != nil {
			return err
		}
		return check()
	}
	if force {
		link.SaveOtherWorktrees(ctx, containers)
	} else if wasRunning {
		// A first look, so that a refusal leaves the sandbox running.
		if err := saveAndCheck(); err != nil && !link.Stack().HasStoppedSince(ctx, containers) {
			return err
		}
	}
	link.Close()
	if err := e.KillAll(ctx, sandbox.Project); err != nil {
		return err
	}
	link.CheckGitFile(ctx)
	err := saveAndCheck()
	if err == nil {
		err = saveOrRefuse(ctx, link, link.SaveOtherModesRepository, force)
	}
	if err != nil && wasRunning && ctx.Err() == nil {
		return fmt.Errorf("%w\nThe sandbox is stopped now; `docker sandbox start -d %s` starts it again", err, text.Quote(sandbox.Branch))
	}
	return err
}

// SaveBeforeRemoval returns the hooks that save a sandbox's work before a Compose command removes anything.
func (r *Remover) SaveBeforeRemoval(link *workspace.Link) engine.RemovalHooks {
	return engine.RemovalHooks{
		BeforeStopping: func(ctx context.Context, services []string) error {
			sandbox := link.Record()
			return r.Guard.Allow(ctx, activity.Disruption{
				Sandbox: sandbox.ID, Branch: sandbox.Branch, Doing: "this Compose command", Services: services,
			})
		},
		BeforeContainers: func(ctx context.Context) error { return saveBeforeContainersGo(ctx, link) },
		BeforeVolumes:    func(ctx context.Context) error { return r.saveBeforeRepositoryGoes(ctx, link) },
	}
}

// saveBeforeContainersGo stops nobody, since the volumes stay and keep whatever is written after the save.
func saveBeforeContainersGo(ctx context.Context, link *workspace.Link) error {
	containers, err := link.Stack().Containers(ctx)
	if err != nil {
		return err
	}
	defer link.Close()
	if err := link.Save(ctx); err != nil {
		branch := link.Record().Branch
		return fmt.Errorf("the work of sandbox %q could not be saved, so Compose has removed nothing: %w\n"+
			"`docker sandbox stop %s` removes the containers even so, and keeps the work in the volumes", branch, err, text.Quote(branch))
	}
	link.Stack().KeepNetworkLog(ctx, containers)
	return nil
}

func (r *Remover) saveBeforeRepositoryGoes(ctx context.Context, link *workspace.Link) error {
	e, containers, err := r.engineAndContainers(ctx, link)
	if err != nil {
		return err
	}
	defer link.Close()
	link.Stack().KeepNetworkLog(ctx, containers)
	return stopWritersAndSave(ctx, e, link, containers, false, func() error { return nil })
}
