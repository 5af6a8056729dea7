package sandbox

import (
	"context"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"
	"golang.org/x/sync/errgroup"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
)

// Restart restarts the named services, or all, with the same checks as a start.
// The caller must Close the sandbox that it returns, as with Start.
func (s *Sandbox) Restart(ctx context.Context, services []string, build bool) (*Sandbox, error) {
	if err := s.CheckServices(services...); err != nil {
		return nil, err
	}
	if len(services) == 0 {
		services = s.AppServices()
	}
	return s.Start(ctx, s.Branch, StartOptions{Build: build, restart: services})
}

// AppServices leaves out our own, whose restart would end shells and agents.
func (s State) AppServices() []string {
	return slices.DeleteFunc(slices.Clone(s.Services), func(name string) bool {
		return name == names.Workspace || name == project.Forwarder(names.Workspace) || name == gateway.Service
	})
}

// stopServices also stops those whose network goes with them.
func (s *Sandbox) stopServices(ctx context.Context, generated *types.Project, services []string) error {
	if services = project.WithFollowers(generated, services); len(services) == 0 {
		return nil
	}
	e, containers, err := s.containers(ctx)
	if err != nil {
		return err
	}
	defer s.Events.Step("Stopping services")()
	var group errgroup.Group
	for _, c := range containers {
		if !c.OneOff && slices.Contains(services, c.Service) {
			group.Go(func() error { return e.Stop(ctx, c.ID) })
		}
	}
	return group.Wait()
}
