package sandbox

import (
	"context"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
)

// Restart restarts the named services, or all, with the same checks as a start.
// The caller must Close the sandbox that it returns, as with Start.
func (s *Sandbox) Restart(ctx context.Context, services []string, build bool) (*Sandbox, error) {
	if err := s.CheckServices(services...); err != nil {
		return nil, err
	}
	if len(services) == 0 {
		// The workspace only idles, and restarting it would end shells and agents.
		services = slices.DeleteFunc(slices.Clone(s.Services), func(name string) bool {
			return name == project.Workspace || name == project.Forwarder(project.Workspace)
		})
	}
	return s.Start(ctx, s.Branch, StartOptions{Build: build, restart: services})
}

// RestartQuietly is Restart for a sandbox in which someone is at work. It asks
// nothing, writes only to log, and leaves the workspace's image as it is.
func (s *Sandbox) RestartQuietly(ctx context.Context, log io.Writer, services []string, build bool) error {
	restarted, err := s.Quiet(log).Start(ctx, s.Branch, StartOptions{Build: build, restart: services, keepWorkspace: true})
	if restarted != nil {
		restarted.Close()
	}
	return err
}

// stopForRestart also stops the services' forwarders, whose network goes with them.
func (l *launch) stopForRestart(ctx context.Context) error {
	if len(l.options.restart) == 0 {
		return nil
	}
	containers, err := l.engine.Containers(ctx, l.Project)
	if err != nil {
		return err
	}
	defer l.Console.Step("Stopping services")()
	var group errgroup.Group
	for _, c := range containers {
		if !c.OneOff && slices.ContainsFunc(l.options.restart, func(name string) bool { return c.Service == name || c.Service == project.Forwarder(name) }) {
			group.Go(func() error { return l.engine.Stop(ctx, c.ID) })
		}
	}
	return group.Wait()
}

// guard runs work that, if usesPaths, hands paths in the worktree to the engine.
// A running agent could swap one for a link just after the check, and can ask for
// restarts until it wins that race, so the sandbox is paused from check to use.
func (l *launch) guard(ctx context.Context, usesPaths bool, work func() error) error {
	if !usesPaths || l.Mode != config.Mount {
		return work()
	}
	checked := func() error {
		if err := project.CheckPaths(l.generated, l.Worktree()); err != nil {
			return err
		}
		return work()
	}
	if !l.live { // pausing would hold up the health checks of every first start
		return checked()
	}
	l.freezing.Lock()
	defer l.freezing.Unlock()
	return l.engine.Frozen(ctx, l.Project, checked)
}
