package start

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/compose-spec/compose-go/v2/types"
	"golang.org/x/sync/errgroup"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/pathguard"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/services"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// maxRefusedPorts is how many times a start moves a port that the engine found taken.
const maxRefusedPorts = 5

// apply carries out a plan. It can be cut short at any point and run again.
func (s *Starter) apply(ctx context.Context, request Request, p *plan) (Result, error) {
	sandbox, err := s.recordPlan(ctx, p)
	result := Result{Link: s.Links.OpenHandle(sandbox)}
	if err != nil {
		return result, err
	}
	if p.checkout == nil {
		if p.checkout, err = result.Link.Tree().Make(ctx, p.branch); err != nil {
			return result, err
		}
	}
	// A port can turn out to be taken, as on a remote engine's machine, whose ports cannot be probed from here.
	var refused []int
	for {
		try := &attempt{starter: s, request: request, plan: p, sandbox: sandbox, link: result.Link, events: result.Link.Events()}
		err := try.run(ctx)
		port, busy := engine.BusyPort(err)
		if !busy || slices.Contains(refused, port) || len(refused) == maxRefusedPorts {
			return result, err
		}
		refused = append(refused, port)
		p.branch = nil // the worktree is no longer new
		network, err := s.claimPorts(ctx, request, p, sandbox.Record(), refused)
		if err != nil {
			return result, err
		}
		if err := sandbox.Update(ctx, func(record *state.Record) { record.Network = network }); err != nil {
			return result, err
		}
	}
}

// attempt is one try at bringing a sandbox up, on the ports that its record has.
type attempt struct {
	starter *Starter
	request Request
	plan    *plan
	sandbox *state.Handle
	link    *workspace.Link
	events  event.Reporter

	generated generated // the latest
}

func (a *attempt) run(ctx context.Context) error {
	digest, err := a.prepareFiles(ctx)
	if err != nil {
		return err
	}
	record, e := a.sandbox.Record(), a.plan.engine.Containers
	containers, err := e.Containers(ctx, record.Project)
	if err != nil {
		return err
	}
	if takeDownNeeded(record, containers, a.plan.branch != nil) {
		a.link.Stack().KeepNetworkLog(ctx, containers)
		if err := e.Down(ctx, record.Project); err != nil {
			return err
		}
		containers = nil
	}
	now := observed{
		containers:    containers,
		projectDigest: digest,
		policyDigest:  PolicyDigest(a.plan.config),
		awaitedJobs:   project.AwaitedJobs(a.generated.project),
	}
	if bringUpNeeded(record, now, a.request) {
		a.link.Stack().KeepNetworkLog(ctx, containers)
		err = a.bringUp(ctx)
	} else {
		running, _ := services.FindRunning(containers, names.Workspace)
		err = a.deliverCode(ctx, running.ID)
	}
	if err == nil {
		err = a.link.RunDueHooks(ctx, a.plan.config.Hooks)
	}
	return a.withAdvice(ctx, err)
}

// withAdvice adds to a failure the hosts that the gateway denied, and what to do next.
func (a *attempt) withAdvice(ctx context.Context, err error) error {
	record := a.sandbox.Record()
	if err != nil && ctx.Err() == nil && record.Contained() {
		requests, _ := a.link.Stack().Requests(ctx)
		if advice := gateway.Advice(gateway.Denied(requests, time.Time{})); advice != "" {
			err = fmt.Errorf("%w\n%s", err, advice)
		}
	}
	if _, failed := errors.AsType[*engine.ServiceError](err); failed {
		return fmt.Errorf("%w\nCorrect the cause and start again, or remove the sandbox with `docker sandbox clean %s`",
			err, text.Quote(record.Branch))
	}
	return err
}

// prepareFiles writes the port file and the project, and returns the project's digest.
func (a *attempt) prepareFiles(ctx context.Context) (digest string, err error) {
	record, p := a.sandbox.Record(), a.plan
	if err := a.starter.reloadForPorts(ctx, p, record); err != nil {
		return "", err
	}
	if err := a.link.Tree().WritePortFile(ctx, p.checkout); err != nil {
		return "", err
	}
	a.starter.Trust.MentionBranchDefinition(record)
	return a.generateAndRecord(ctx)
}

func (a *attempt) generate(ctx context.Context, record state.Record) (generated, error) {
	return a.starter.Generator.generate(ctx, a.plan.engine.Facts, record, a.plan.model)
}

// generateAndRecord generates the project for the worktree as it now is, stores it, and returns its digest.
func (a *attempt) generateAndRecord(ctx context.Context) (digest string, err error) {
	if a.generated, err = a.generate(ctx, a.sandbox.Record()); err != nil {
		return "", err
	}
	model := a.plan.model
	err = a.sandbox.Update(ctx, func(record *state.Record) {
		record.Describe(a.generated.project)
		record.HostAccess = slices.Concat(a.plan.config.Share, slices.Sorted(maps.Keys(model.HostAccess())))
		record.Watches = model.Watches()
		record.ToolImage = model.ToolImage()
	})
	if err != nil {
		return "", err
	}
	record := a.sandbox.Record()
	if err := pathguard.Check(a.generated.project, record.Worktree()); err != nil {
		return "", err
	}
	if root, err := os.OpenRoot(record.Worktree()); err == nil {
		for _, folder := range project.MountPoints(a.generated.project, record.Worktree()) {
			_ = root.MkdirAll(folder, 0o755) // failing that, the engine makes it
		}
		_ = root.Close()
	}
	return a.generated.write(record)
}

// bringUp has the engine run the project: images, then containers, then data, then the services in their order.
func (a *attempt) bringUp(ctx context.Context) error {
	a.describeAdoptedStack()
	e, projectName := a.plan.engine, a.plan.record.Project
	if !a.plan.isNew {
		if err := e.Containers.Unpause(ctx, projectName); err != nil {
			return err
		}
	}
	if err := a.ensureImages(ctx); err != nil {
		return err
	}
	digest, err := a.generateAndRecord(ctx)
	if err != nil {
		return err
	}
	if err := a.link.Stack().Stop(ctx, a.generated.project, a.request.Restart); err != nil {
		return err
	}
	if err := a.noticeLostVolumes(ctx); err != nil {
		return err
	}
	startup, err := e.Create(ctx, a.generated.project)
	if err != nil {
		return err
	}
	defer startup.Close()
	volumes, err := e.Containers.Volumes(ctx, projectName)
	if err != nil {
		return err
	}
	if err := a.sandbox.Update(ctx, func(record *state.Record) { record.MadeVolumes = volumes }); err != nil {
		return err
	}
	if err := a.copyData(ctx); err != nil {
		return err
	}
	if err := a.startServices(ctx, startup); err != nil {
		return err
	}
	return a.sandbox.Update(ctx, func(record *state.Record) {
		record.ProjectDigest, record.PolicyDigest = digest, PolicyDigest(a.plan.config)
	})
}

func (a *attempt) describeAdoptedStack() {
	model := a.plan.model
	if len(model.Adopted) == 0 || len(a.request.Restart) > 0 {
		return
	}
	heading := "Running a private copy of " + strings.Join(model.Adopted, ", ")
	a.events.Say("%s", strings.Join(append([]string{heading}, project.Remapped(model, a.generated.placement)...), "\n  "))
	for _, advice := range model.Advice() {
		a.events.Say("%s", advice)
	}
}

// ensureImages pulls and builds the images, and records what the project takes from them.
// From here until the start ends, the record has no ProjectDigest.
func (a *attempt) ensureImages(ctx context.Context) (err error) {
	images, record := a.plan.engine.Images, a.sandbox.Record()
	var rebuild []string
	if a.request.Build {
		rebuild = a.generated.project.ServiceNames()
	}
	inherited := a.plan.config.Workspace.Service
	if inherited != "" { // the layer with git can be built only once that service's image exists
		record.GitImage = ""
		if a.generated, err = a.generate(ctx, record); err != nil {
			return err
		}
	}
	if err := images.EnsureImages(ctx, a.generated.project, rebuild...); err != nil {
		return err
	}
	if inherited != "" {
		base := a.generated.project.Services[names.Workspace].Image
		record.GitImage, err = images.EnsureLayer(ctx, engine.Layer{
			Name: "git", Context: filepath.Join(a.plan.model.Templates, "git-layer"),
			Base: base, Args: map[string]string{"WORKSPACE_IMAGE": base},
		})
		if err != nil {
			return fmt.Errorf("cannot add git to the image of %q; install git in it, or base it on Debian or Alpine: %w", inherited, err)
		}
	}
	imageVolumes, err := images.ImageVolumes(ctx, a.generated.project)
	if err != nil {
		return err
	}
	if err := a.guardNewImages(ctx, record.GitImage, imageVolumes); err != nil {
		return err
	}
	return a.sandbox.Update(ctx, func(stored *state.Record) {
		stored.GitImage, stored.ImageVolumes = record.GitImage, imageVolumes
		stored.ProjectDigest = ""
	})
}

func (a *attempt) startServices(ctx context.Context, startup Startup) error {
	record := a.sandbox.Record()
	// An earlier service may have made a link since the paths were checked.
	startup.CheckBeforeStart(func(service types.ServiceConfig) error {
		if !slices.Contains(record.SubpathBinders, service.Name) {
			return nil
		}
		return pathguard.Check(a.generated.project, record.Worktree())
	})
	if record.Contained() {
		if err := startup.Listening(ctx, gateway.Service, gateway.Await); err != nil {
			return err
		}
	}
	hook := a.plan.config.Hooks.PostSyncIn
	order := chooseStartOrder(record, a.generated.project, hook)

	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return startup.StartSlowServices(groupCtx, order.early...) })
	group.Go(func() error { return a.startWorkspace(groupCtx, startup) })
	if err := group.Wait(); err != nil {
		return err
	}
	group, groupCtx = errgroup.WithContext(ctx)
	group.Go(func() error { return startup.Ready(groupCtx, order.early...) })
	group.Go(func() error {
		if err := a.fillWorkspace(groupCtx, startup); err != nil || order.hookFirst {
			return err
		}
		return startup.Ready(groupCtx, record.Services...)
	})
	if err := group.Wait(); err != nil {
		return err
	}
	if order.hookFirst {
		if err := a.link.RunDuePostSyncIn(ctx, hook); err != nil {
			return err
		}
	}
	// This pass also catches a service that exited just after it started.
	return startup.Ready(ctx, record.Services...)
}

func (a *attempt) startWorkspace(ctx context.Context, startup Startup) error {
	if container := startup.Container(names.Workspace); !container.Running {
		owned := project.OwnedDirs(a.generated.project)
		if err := a.plan.engine.Containers.PrepareUser(ctx, container.ID, a.sandbox.Record().User, owned); err != nil {
			return err
		}
	}
	return startup.Ready(ctx, names.Workspace)
}

func (a *attempt) fillWorkspace(ctx context.Context, startup Startup) error {
	record, container := a.sandbox.Record(), startup.Container(names.Workspace)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return a.deliverCode(ctx, container.ID) })
	if volumes := project.PackageVolumes(a.generated.project); len(volumes) > 0 && !container.Running {
		// So that the workspace can add packages, which the service then sees.
		group.Go(func() error {
			return a.plan.engine.Containers.ChownVolumes(ctx, record.Project, record.Image, volumes, record.User)
		})
	}
	if forwarder := project.Forwarder(names.Workspace); slices.Contains(record.Services, forwarder) {
		group.Go(func() error { return startup.Listening(ctx, forwarder, project.AwaitForwarder) })
	}
	return group.Wait()
}

func (a *attempt) deliverCode(ctx context.Context, containerID string) error {
	var newCheckout git.ID
	if a.plan.branch != nil {
		newCheckout = a.plan.branch.Target
	}
	return a.link.DeliverCode(ctx, containerID, newCheckout)
}
