package sandbox

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"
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

// errRace refuses a restart that a sandbox has asked for. It could swap a path for
// a link just after the check, and ask again until it won that race.
var errRace = errors.New("in mount mode, only the user can rebuild, or restart a service that mounts part of the worktree; run `docker sandbox restart` on the host")

func (l *launch) checkRestartIsSafe() error {
	if l.options.keepWorkspace && l.Mode == config.Mount && (l.options.Build || slices.ContainsFunc(l.options.restart, func(name string) bool {
		return project.MountsPartOf(l.generated, l.generated.Services[name], l.Worktree())
	})) {
		return errRace
	}
	return nil
}

// guard checks the paths once more, as an earlier service may have made a link.
func (l *launch) guard(service types.ServiceConfig, start func() error) error {
	if l.Mode != config.Mount || !project.MountsPartOf(l.generated, service, l.Worktree()) {
		return start()
	}
	if l.options.keepWorkspace {
		return errRace
	}
	if err := project.CheckPaths(l.generated, l.Worktree()); err != nil {
		return err
	}
	return start()
}
