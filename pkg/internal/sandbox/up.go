package sandbox

import (
	"context"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"golang.org/x/sync/errgroup"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/pathguard"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
)

func (l *launch) up(ctx context.Context) (err error) {
	if len(l.model.Adopted) > 0 && len(l.options.restart) == 0 {
		l.Events.Say("%s", strings.Join(append([]string{"Running a private copy of " + strings.Join(l.model.Adopted, ", ")}, project.Remapped(l.model, l.placed)...), "\n  "))
		for _, advice := range l.model.Advice() {
			l.Events.Say("%s", advice)
		}
	}
	if !l.isNew {
		if err := l.engine.Unpause(ctx, l.Project); err != nil {
			return err
		}
	}
	if err := l.ensureImages(ctx); err != nil {
		return err
	}
	if l.ImageVolumes, err = l.engine.ImageVolumes(ctx, l.generated); err != nil {
		return err
	}
	l.Applied = ""
	digest, err := l.settle(ctx)
	if err != nil {
		return err
	}
	if err := l.stopServices(ctx, l.generated, l.options.restart); err != nil {
		return err
	}
	if err := l.noticeLostVolumes(ctx); err != nil {
		return err
	}
	startup, err := l.engine.Create(ctx, l.generated)
	if err != nil {
		return err
	}
	defer startup.Close()
	if l.MadeVolumes, err = l.engine.Volumes(ctx, l.Project); err != nil {
		return err
	}
	startup.CheckBeforeStart(l.checkPathsAgain)
	if err := l.copyData(ctx); err != nil {
		return err
	}
	if l.Contained() {
		if err := startup.Listening(ctx, gateway.Service, gateway.Await); err != nil {
			return err
		}
	}

	// Services that use the code wait for it to arrive, and for postSyncIn.
	early := l.Services
	hook := l.config.Hooks.PostSyncIn
	hookFirst := l.PostSyncInDue && hook.Run != "" && (hook.Service == "" || hook.Service == names.Workspace)
	if l.Mode == config.Copy || hookFirst {
		early = slices.DeleteFunc(slices.Clone(early), l.needsCode)
	}
	early = slices.DeleteFunc(slices.Clone(early), func(name string) bool { return name == names.Workspace })
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return startup.StartSlowServices(groupCtx, early...) })
	group.Go(func() error { return l.startWorkspace(groupCtx, startup) })
	if err := group.Wait(); err != nil {
		return err
	}
	group, groupCtx = errgroup.WithContext(ctx)
	group.Go(func() error { return startup.Ready(groupCtx, early...) })
	group.Go(func() error {
		if err := l.fillWorkspace(groupCtx, startup); err != nil || hookFirst {
			return err
		}
		return startup.Ready(groupCtx, l.Services...)
	})
	if err := group.Wait(); err != nil {
		return err
	}
	if hookFirst {
		if err := l.runPostSyncIn(ctx, hook); err != nil {
			return err
		}
	}
	// This pass also catches a service that exited just after it started.
	if err := startup.Ready(ctx, l.Services...); err != nil {
		return err
	}
	l.Applied, l.Guards = digest, guards(l.config)
	return l.record()
}

// checkPathsAgain is needed because an earlier service may have made a link.
func (l *launch) checkPathsAgain(service types.ServiceConfig) error {
	if !slices.Contains(l.BindParts, service.Name) {
		return nil
	}
	return pathguard.Check(l.generated, l.Worktree())
}

func (l *launch) needsCode(name string) bool {
	service := l.generated.Services[name]
	return project.UsesCode(service, l.Worktree()) || slices.ContainsFunc(service.GetDependencies(), l.needsCode)
}
