package sandbox

import (
	"context"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// Leftovers returns, by project, what the engine holds of sandboxes that no known
// repository has. Repo may be nil.
func (m *Manager) Leftovers(ctx context.Context, e *engine.Engine) (map[string][]engine.Resource, error) {
	// A start records its state before it makes anything, so the states are read last.
	resources, err := e.Resources(ctx)
	if err != nil {
		return nil, err
	}
	roots, err := m.repositories(ctx, true)
	if err != nil {
		return nil, err
	}
	orphaned := map[string]bool{}
	for _, resource := range resources {
		orphaned[resource.Project] = orphaned[resource.Project] || resource.Ours
	}
	for commonDir, root := range roots {
		for _, state := range readStates(ctx, &git.Repo{Root: root, CommonDir: commonDir}) {
			delete(orphaned, state.Project)
		}
	}
	leftovers := map[string][]engine.Resource{}
	for _, resource := range resources {
		if orphaned[resource.Project] {
			leftovers[resource.Project] = append(leftovers[resource.Project], resource)
		}
	}
	return leftovers, nil
}

// TakenPorts returns, by branch, the ports of the repository's sandboxes on the
// current engine, e, that another container or program holds.
func (m *Manager) TakenPorts(ctx context.Context, e *engine.Engine) (map[string][]names.Port, error) {
	states, err := m.States(ctx)
	if err != nil {
		return nil, err
	}
	running, err := e.RunningContainers(ctx)
	if err != nil {
		return nil, err
	}
	taken := map[string][]names.Port{}
	for _, state := range states {
		if state.Engine.Host != m.Engines.Current().Host {
			continue
		}
		for _, port := range state.Ports {
			n := slices.IndexFunc(running, func(c engine.Container) bool { return slices.Contains(c.Ports, port.Published) })
			if n >= 0 && running[n].Project != state.Project || n < 0 && !state.Engine.Remote() && isBound(port) {
				taken[state.Branch] = append(taken[state.Branch], port)
			}
		}
	}
	return taken, nil
}
