package start

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/pathguard"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/services"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/trust"
)

// Restart restarts the services of request.Restart, and touches no other. Without any, or for a sandbox
// that is not up, it is a start that also restarts all of the application's services.
func (s *Starter) Restart(ctx context.Context, sandbox state.Record, request Request) (Result, error) {
	if err := s.Stacks.Of(sandbox).Check(request.Restart...); err != nil {
		return Result{}, err
	}
	for _, name := range request.Restart {
		if slices.Contains(sandbox.Optional, name) {
			return Result{}, fmt.Errorf("a start does not run service %q; use `docker sandbox compose %s -- restart %[1]s`", name, text.Quote(sandbox.Branch))
		}
	}
	request.Branch, request.Engine = sandbox.Branch, sandbox.Engine
	if len(request.Restart) == 0 {
		request.Restart = sandbox.AppServices()
	} else if result, err := s.restartNamed(ctx, request); result.Link != nil || err != nil {
		return result, err
	}
	return s.Start(ctx, request)
}

// partlyApplied is the ProjectDigest of a sandbox in which only some services have the latest definition.
const partlyApplied = "in part"

// restartNamed returns nothing at all if the sandbox is not up.
func (s *Starter) restartNamed(ctx context.Context, request Request) (Result, error) {
	unlock, err := s.States.LockSandbox(ctx, request.Branch)
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	record, err := s.Finder.Open(ctx, request.Branch)
	if err != nil {
		return Result{}, err
	}
	containers, err := s.Stacks.Of(record).Containers(ctx)
	if err != nil {
		return Result{}, err
	}
	_, isRunning := services.FindRunning(containers, names.Workspace)
	checkout, err := s.Host.Open(ctx, record)
	saved := record.SavedProjectIfWhole(ctx)
	if !isRunning || record.ProjectDigest == "" || checkout == nil || saved == nil || record.Rewind != nil {
		return Result{}, err
	}
	p := &plan{record: record, checkout: checkout}
	if p.engine, err = s.Connect(ctx, record); err != nil {
		return Result{}, err
	}
	sandbox := s.States.Handle(record)
	link := s.Links.OpenHandle(sandbox)
	try := &attempt{starter: s, request: request, plan: p, sandbox: sandbox, link: link, events: link.Events()}
	err = link.WatchCoverOfStart(ctx, func() error { return try.restartNamed(ctx, saved) })
	return Result{Link: link}, try.withAdvice(ctx, err)
}

func (a *attempt) restartNamed(ctx context.Context, saved *types.Project) error {
	record := a.sandbox.Record()
	merged, digest, err := a.withLatestDefinition(ctx, saved)
	if err != nil {
		return err
	}
	if a.request.Build { // others may use the same image
		digest = partlyApplied
	}
	a.generated.project = merged
	if err := pathguard.Check(merged, record.Worktree()); err != nil {
		return err
	}
	restarted := project.WithFollowers(merged, a.request.Restart)
	if err := a.starter.guardServices(ctx, a.request, a.plan, restarted); err != nil {
		return err
	}
	if err := a.buildNamed(ctx, restarted); err != nil {
		return err
	}
	a.makeMountPoints()
	if err := writeProject(merged, record); err != nil {
		return err
	}
	err = a.sandbox.Update(ctx, func(record *state.Record) {
		record.Describe(merged)
		record.ProjectDigest = digest
	})
	if err != nil {
		return err
	}
	if err := a.link.Stack().Stop(ctx, saved, a.request.Restart); err != nil {
		return err
	}
	if err := a.renewVolumes(ctx); err != nil {
		return err
	}
	return a.startNamed(ctx, restarted)
}

// withLatestDefinition returns the saved project with the named services as they are defined now, and the record's next ProjectDigest.
func (a *attempt) withLatestDefinition(ctx context.Context, saved *types.Project) (merged *types.Project, digest string, err error) {
	s, p, record := a.starter, a.plan, a.sandbox.Record()
	apply := "`docker sandbox start -d " + text.Quote(record.Branch) + "`"
	p.config, p.model, err = s.Generator.define(ctx, &p.record, a.request)
	if missing, ok := errors.AsType[*definition.MissingFileError](err); ok {
		a.events.Say("The main checkout has no %s now, so the services restart as they were last started.", missing.Name)
		return saved, record.ProjectDigest, nil
	} else if err != nil {
		return nil, "", err
	}
	if a.generated, err = a.generate(ctx, p.record); err != nil {
		return nil, "", err
	}
	latest, err := ProjectDigest(a.generated.project)
	if err != nil || latest == record.ProjectDigest {
		return a.generated.project, latest, err
	}
	if PolicyDigest(p.config) != record.PolicyDigest {
		a.events.Warn("network.allow or the limits have changed, which only %s applies; the services restart as they were last started", apply)
		return saved, record.ProjectDigest, nil
	}
	layersOf := func(p *types.Project) string { return p.Services[names.Workspace].Labels[names.LabelLayers] }
	if slices.Contains(a.request.Restart, names.Workspace) && layersOf(saved) != layersOf(a.generated.project) {
		a.events.Warn("the workspace's packages, setup or certificates have changed, which only %s applies; "+
			"the services restart as they were last started", apply)
		return saved, record.ProjectDigest, nil
	}
	merged, kept := project.WithServicesOf(saved, a.generated.project, a.request.Restart)
	if len(kept) > 0 {
		a.events.Say("Restarting %s as last started, since the definition now lacks it, or has it on other ports or networks.", text.List(kept))
	}
	a.events.Say("The definition has changed since the last start. No other service is touched; %s applies it to all.", apply)
	updated := slices.DeleteFunc(slices.Clone(a.request.Restart), func(name string) bool { return slices.Contains(kept, name) })
	return merged, partlyApplied, a.confirmShares(ctx, updated)
}

// confirmShares asks about those of services that reach the host, and records that they do.
func (a *attempt) confirmShares(ctx context.Context, services []string) error {
	model := a.plan.model
	needed := model.HostAccess()
	maps.DeleteFunc(needed, func(name string, _ []string) bool { return !slices.Contains(services, name) })
	request := trust.ShareRequest{Needed: needed, InConfig: a.plan.config.Share, MayAsk: !a.request.Yes}
	if err := a.starter.Trust.ConfirmShares(ctx, request); err != nil {
		return err
	}
	anonymous := model.AnonymousVolumes()
	return a.sandbox.Update(ctx, func(record *state.Record) {
		record.HostAccess = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(record.HostAccess, maps.Keys(needed)))))
		record.Anonymous = maps.Collect(maps.All(record.Anonymous))
		for _, name := range services {
			record.Anonymous[name] = anonymous[name]
		}
	})
}

func (a *attempt) buildNamed(ctx context.Context, services []string) error {
	builders := project.Builders(a.generated.project, services)
	part, err := project.Part(a.generated.project, slices.Concat(services, builders))
	if err != nil {
		return err
	}
	if !a.request.Build {
		builders = nil
	}
	return a.build(ctx, part, builders)
}

func (a *attempt) startNamed(ctx context.Context, services []string) error {
	whole := a.generated.project
	part, err := project.Part(whole, services)
	if err != nil {
		return err
	}
	for key := range part.Volumes {
		part.Volumes[key] = whole.Volumes[key] // which may be new
	}
	startup, err := a.plan.engine.CreatePart(ctx, part)
	if err != nil {
		return err
	}
	defer startup.Close()
	startup.CheckBeforeStart(a.checkPaths)
	a.makeMissingFolders()
	if err := a.writeInlineFiles(ctx, part); err != nil {
		return err
	}
	hasWorkspace := slices.Contains(services, names.Workspace)
	if hasWorkspace {
		if err := a.startWorkspace(ctx, startup); err != nil {
			return err
		}
		err = a.fillWorkspace(ctx, startup)
	} else if a.request.RenewVolumes {
		err = a.handOverVolumes(ctx)
	}
	if err != nil {
		return err
	}
	if err := startup.Ready(ctx, project.Started(part)...); err != nil {
		return err
	}
	if err := awaitForwarders(ctx, startup, project.Forwarders(part)); err != nil || !hasWorkspace {
		return err
	}
	return a.runStartCommands(ctx)
}
