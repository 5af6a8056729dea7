package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

func (l *launch) startWorkspace(ctx context.Context, startup *engine.Startup) error {
	workspace := startup.Container(names.Workspace)
	if !workspace.Running {
		if err := l.engine.PrepareUser(ctx, workspace.ID, l.User, project.OwnedDirs(l.generated)); err != nil {
			return err
		}
	}
	return startup.Ready(ctx, names.Workspace)
}

func (l *launch) fillWorkspace(ctx context.Context, startup *engine.Startup) error {
	workspace := startup.Container(names.Workspace)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return l.deliverCode(ctx, workspace.ID) })
	if volumes := project.PackageVolumes(l.generated); len(volumes) > 0 && !workspace.Running {
		// So that the workspace can add packages, which the service then sees.
		group.Go(func() error { return l.engine.ChownVolumes(ctx, l.Project, l.Image, volumes, l.User) })
	}
	if forwarder := project.Forwarder(names.Workspace); slices.Contains(l.Services, forwarder) {
		group.Go(func() error { return startup.Listening(ctx, forwarder, project.AwaitForwarder) })
	}
	return group.Wait()
}

func (l *launch) deliverCode(ctx context.Context, workspace string) error {
	syncer, err := l.attachSyncer(ctx, l.engine, workspace)
	if err != nil {
		return err
	}
	done := l.Events.Step("Syncing the code")
	result, err := syncer.Start(ctx)
	done()
	if errors.Is(err, gitsync.ErrNotSent) && l.Mode == config.Mount && !l.archive().IsPinned(ctx) {
		return fmt.Errorf("sandbox %q borrowed its history from an earlier clone at this path; bring that back to get its unsynced commits. "+
			"Or else, to begin from this clone with the services' data, run `docker sandbox stop %s` and `docker volume rm %s`, and start again: %w",
			l.Branch, text.Quote(l.Branch), repositoryMount(l.Project, l.Mode).Source, err)
	}
	if err := l.tolerate(l.report(ctx, result, err)); err != nil {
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
