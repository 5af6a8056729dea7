package start

import (
	"context"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// guardBeforeApplying gives those at work in the sandbox their say while a refusal still leaves it as it is.
func (s *Starter) guardBeforeApplying(ctx context.Context, request Request, p *plan) error {
	if p.isNew || !s.Guard.IsInUse(ctx, p.record.ID) {
		return nil
	}
	if err := s.reload(ctx, p, p.record); err != nil {
		return err
	}
	trial, err := s.Generator.generate(ctx, p.engine.Facts, p.record, p.model)
	if err != nil {
		return err
	}
	containers, err := p.engine.Containers.Containers(ctx, p.record.Project)
	if err != nil {
		return err
	}
	record := p.record
	record.Describe(trial.project)
	if takeDownNeeded(record, containers, p.branch != nil) {
		return s.guardServices(ctx, request, p, record.Services)
	}
	digest, err := ProjectDigest(trial.project)
	if err != nil {
		return err
	}
	now := observed{
		containers: containers, projectDigest: digest, policyDigest: PolicyDigest(p.config),
		awaitedJobs: project.AwaitedJobs(trial.project),
	}
	if !bringUpNeeded(record, now, request) {
		return nil
	}
	return s.guardBringUp(ctx, request, p, trial.project)
}

// guardBringUp is for the services that are about to be restarted or made anew.
func (s *Starter) guardBringUp(ctx context.Context, request Request, p *plan, generated *types.Project) error {
	if !s.Guard.IsInUse(ctx, p.record.ID) {
		return nil
	}
	outdated, err := p.engine.Containers.Outdated(ctx, generated)
	if err != nil {
		return err
	}
	restarted := slices.Concat(request.Restart, renewedServices(p.record, request))
	return s.guardServices(ctx, request, p, slices.Concat(outdated, project.WithFollowers(generated, restarted)))
}

// guardServices asks about no service twice.
func (s *Starter) guardServices(ctx context.Context, request Request, p *plan, services []string) error {
	services = slices.DeleteFunc(slices.Clone(services), func(name string) bool { return slices.Contains(p.mayStop, name) })
	if len(services) == 0 {
		return nil
	}
	p.mayStop = append(p.mayStop, services...)
	doing := "restarting " + text.List(slices.Compact(slices.Sorted(slices.Values(services))))
	if slices.Contains(services, names.Workspace) && !slices.Contains(request.Restart, names.Workspace) {
		doing = "recreating the workspace, whose definition or image has changed,"
	}
	return s.Guard.Allow(ctx, activity.Disruption{
		Sandbox: p.record.ID, Branch: p.record.Branch, Doing: doing, Services: services,
		NeedsForce: true, Force: request.Force, Yes: request.Yes,
	})
}

// guardNewImages looks again, since only a build tells whether an image changes. record has the new images.
func (a *attempt) guardNewImages(ctx context.Context, record state.Record) error {
	if a.plan.isNew || !a.starter.Guard.IsInUse(ctx, record.ID) {
		return nil
	}
	trial, err := a.generate(ctx, record)
	if err != nil {
		return err
	}
	return a.starter.guardBringUp(ctx, a.request, a.plan, trial.project)
}
