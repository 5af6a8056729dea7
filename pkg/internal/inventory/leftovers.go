package inventory

import (
	"context"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/alloc"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

// AllRecords returns those of every known repository, as they are stored.
func (l *Lister) AllRecords(ctx context.Context) (records []state.Record, _ error) {
	roots, err := l.repositories(ctx, true)
	for commonDir, root := range roots {
		records = append(records, l.States.In(&git.Repo{Root: root, CommonDir: commonDir}).Stored(ctx)...)
	}
	return records, err
}

// Leftovers returns, by project, what the current engine holds of sandboxes that no known repository has.
func (l *Lister) Leftovers(ctx context.Context) (map[string][]engine.Resource, error) {
	e, err := l.Connect(ctx, l.CurrentEngine())
	if err != nil {
		return nil, err
	}
	// A start stores its record before it makes anything, so the records are read last.
	resources, err := e.Resources(ctx)
	if err != nil {
		return nil, err
	}
	records, err := l.AllRecords(ctx)
	if err != nil {
		return nil, err
	}
	orphaned := map[string]bool{}
	for _, resource := range resources {
		orphaned[resource.Project] = orphaned[resource.Project] || resource.Ours
	}
	for _, record := range records {
		delete(orphaned, record.Project)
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
// current engine that another container or program holds.
func (l *Lister) TakenPorts(ctx context.Context) (map[string][]names.Port, error) {
	records, err := l.States.All(ctx)
	if err != nil {
		return nil, err
	}
	current := l.CurrentEngine()
	e, err := l.Connect(ctx, current)
	if err != nil {
		return nil, err
	}
	running, err := e.RunningContainers(ctx)
	if err != nil {
		return nil, err
	}
	taken := map[string][]names.Port{}
	for _, record := range records {
		if record.Engine.Host != current.Host {
			continue
		}
		inUse := alloc.InUseByOthers(record, running, nil)
		for _, port := range record.Ports {
			if inUse(port) {
				taken[record.Branch] = append(taken[record.Branch], port)
			}
		}
	}
	return taken, nil
}
