package sandbox

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"golang.org/x/sync/errgroup"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
)

func (l *launch) up(ctx context.Context) (err error) {
	if len(l.model.Adopted) > 0 && len(l.options.restart) == 0 {
		l.Console.Say("%s", strings.Join(append([]string{"Running a private copy of " + strings.Join(l.model.Adopted, ", ")}, project.Remapped(l.model, l.placed)...), "\n  "))
		for _, advice := range project.Advice(l.model) {
			l.Console.Say("%s", advice)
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
	startup, err := l.engine.Create(ctx, l.generated)
	if err != nil {
		return err
	}
	defer startup.Close()
	startup.Check = l.checkPathsAgain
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
	hookFirst := l.PostSyncInDue && hook.Run != "" && (hook.Service == "" || hook.Service == project.Workspace)
	if l.Mode == config.Copy || hookFirst {
		early = slices.DeleteFunc(slices.Clone(early), l.needsCode)
	}
	early = slices.DeleteFunc(slices.Clone(early), func(name string) bool { return name == project.Workspace })
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return startup.Lead(groupCtx, early...) })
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
		if err := l.runHook(ctx, "postSyncIn", hook, &l.PostSyncInDue); err != nil {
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

// ensureImages also adds git to the image of workspace.service, once that exists.
func (l *launch) ensureImages(ctx context.Context) error {
	var rebuild []string
	if l.options.Build {
		rebuild = l.generated.ServiceNames()
	}
	like := l.config.Workspace.Service
	if like == "" {
		return l.engine.EnsureImages(ctx, l.generated, rebuild...)
	}
	l.GitImage = ""
	if err := l.generate(ctx); err != nil {
		return err
	}
	if err := l.engine.EnsureImages(ctx, l.generated, rebuild...); err != nil {
		return err
	}
	base := l.generated.Services[project.Workspace].Image
	image, err := l.engine.EnsureLayer(ctx, engine.Layer{
		Name: "git", Context: filepath.Join(l.model.Templates, "git-layer"), Base: base, Args: map[string]string{"WORKSPACE_IMAGE": base},
	})
	if err != nil {
		return fmt.Errorf("cannot add git to the image of %q; install git in it, or base it on Debian or Alpine: %w", like, err)
	}
	l.GitImage = image
	return nil
}

// checkPathsAgain is needed because an earlier service may have made a link.
func (l *launch) checkPathsAgain(service types.ServiceConfig) error {
	if !slices.Contains(l.BindParts, service.Name) {
		return nil
	}
	return project.CheckPaths(l.generated, l.Worktree())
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
	return startup.Ready(ctx, project.Workspace)
}

func (l *launch) fillWorkspace(ctx context.Context, startup *engine.Startup) error {
	workspace := startup.Container(project.Workspace)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return l.deliverCode(ctx, workspace.ID) })
	if volumes := project.PackageVolumes(l.generated); len(volumes) > 0 && !workspace.Running {
		// So that the workspace can add packages, which the service then sees.
		group.Go(func() error { return l.engine.HandOver(ctx, l.Project, l.Image, volumes, l.User) })
	}
	if forwarder := project.Forwarder(project.Workspace); slices.Contains(l.Services, forwarder) {
		group.Go(func() error { return startup.Listening(ctx, forwarder, project.AwaitForwarder) })
	}
	return group.Wait()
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
