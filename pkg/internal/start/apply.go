package start

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/compose-spec/compose-go/v2/types"
	"golang.org/x/sync/errgroup"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/installs"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/pathguard"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/services"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// maxRefusals is how many times a start moves a port, or a subnet, that the engine found taken, or builds a lost layer again.
const maxRefusals = 5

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
	for lostSubnets, lostLayers := 0, 0; ; {
		try := &attempt{starter: s, request: request, plan: p, sandbox: sandbox, link: result.Link, events: result.Link.Events()}
		err := try.run(ctx)
		// Another user of the engine, whose claims we cannot see, may take a subnet while our images are built.
		if engine.IsSubnetTaken(err) && lostSubnets < maxRefusals {
			lostSubnets++
			subnets, err := s.claimSubnets(ctx, p)
			if err != nil {
				return result, err
			}
			if err := sandbox.Update(ctx, func(record *state.Record) { record.Subnets = subnets }); err != nil {
				return result, err
			}
			p.branch, request.Build = nil, false
			continue
		}
		// Another clone, whose records we cannot see, may remove a layer that we share before a container of ours holds it.
		if err != nil && lostLayers < maxRefusals && p.engine.Images.HasLost(ctx, try.layers) {
			lostLayers++
			p.branch, request.Build = nil, false
			continue
		}
		port, busy := engine.BusyPort(err)
		if !busy || slices.Contains(refused, port) || len(refused) == maxRefusals {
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
	early     workspace.EarlyExec
	baseTree  git.ID   // see trustedTree
	layers    []string // the images of ours that it has found or built
}

func (a *attempt) run(ctx context.Context) error {
	digest, err := a.prepareFiles(ctx)
	if err != nil {
		return err
	}
	record, e := a.sandbox.Record(), a.plan.engine.Containers
	first := a.plan.first
	a.plan.first = firstLook{} // a second attempt looks again
	containers := first.containers
	if first.isRecent() {
		a.early = first.exec
	} else if containers, err = e.Containers(ctx, record.Project); err != nil {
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
	return a.withAdvice(ctx, a.link.WatchCoverOfStart(ctx, func() error { return a.upAndHooks(ctx, now) }))
}

func (a *attempt) upAndHooks(ctx context.Context, now observed) (err error) {
	if bringUpNeeded(a.sandbox.Record(), now, a.request) {
		a.link.Stack().KeepNetworkLog(ctx, now.containers)
		a.describe(ctx)
		err = a.bringUp(ctx)
	} else {
		running, _ := services.FindRunning(now.containers, names.Workspace)
		a.link.UseExec(a.early)
		if err = a.deliverCode(ctx, running.ID); err == nil {
			err = noticeStaleHook(ctx, a.link, a.plan.config.Hooks.PostSyncIn, now.containers)
		}
	}
	if err != nil {
		return err
	}
	return a.link.RunDueHooks(ctx, a.plan.config.Hooks)
}

// CorrectTheCause begins the advice after a service's failure. It is of no use for a sandbox that is thrown away.
const CorrectTheCause = "\nCorrect the cause and start again"

// withAdvice adds to a failure the hosts that the gateway denied, and what to do next.
func (a *attempt) withAdvice(ctx context.Context, err error) error {
	record := a.sandbox.Record()
	if err != nil && ctx.Err() == nil && record.Contained() {
		requests, _ := a.link.Stack().Requests(ctx)
		if advice := gateway.Advice(gateway.Denied(requests, time.Time{})); advice != "" {
			err = fmt.Errorf("%w\n%s", err, advice)
		}
	}
	if advice := a.starter.sharingAdvice(record, err); advice != "" {
		return fmt.Errorf("%w\n%s", err, advice)
	}
	if _, failed := errors.AsType[*engine.ServiceError](err); failed {
		return fmt.Errorf("%w%s, or remove the sandbox with `docker sandbox clean %s`",
			err, CorrectTheCause, text.Quote(record.Branch))
	}
	return err
}

// prepareFiles writes the port file, the project and our copies of the user's files, and returns the project's digest.
func (a *attempt) prepareFiles(ctx context.Context) (digest string, err error) {
	record, p := a.sandbox.Record(), a.plan
	if err := a.starter.reload(ctx, p, record); err != nil {
		return "", err
	}
	if err := a.link.Tree().WritePortFile(ctx, p.checkout); err != nil {
		return "", err
	}
	if digest, err = a.generateAndRecord(ctx); err != nil {
		return "", err
	}
	if err := a.redirectFiles(ctx); err != nil {
		return "", err
	}
	if err := a.starter.Checkpoints.FillWorktree(ctx, a.link, p.checkout); err != nil {
		return "", err
	}
	a.starter.Trust.MentionBranchDefinition(a.sandbox.Record())
	return digest, nil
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
		record.Watches, record.Anonymous = model.Watches(), model.AnonymousVolumes()
		record.ToolImage = model.ToolImage()
	})
	if err != nil {
		return "", err
	}
	record := a.sandbox.Record()
	if err := pathguard.Check(a.generated.project, record.Worktree()); err != nil {
		return "", err
	}
	return a.generated.write(record)
}

// makeFolders makes folders of the worktree as the user. Failing that, the engine makes them as root.
func makeFolders(worktree string, folders []string) {
	root, err := os.OpenRoot(worktree)
	if err != nil {
		return
	}
	defer root.Close()
	for _, folder := range folders {
		_ = root.MkdirAll(folder, 0o755)
	}
}

// makeMountPoints comes after the builds, whose contexts a fresh checkout has without them.
func (a *attempt) makeMountPoints() {
	pathguard.MakeMountPoints(a.generated.project, a.sandbox.Record().Worktree())
}

// writeInlineFiles fills their volume, once the engine has made that for p.
func (a *attempt) writeInlineFiles(ctx context.Context, p *types.Project) error {
	if a.plan.model == nil { // the services restart as they were last started
		return nil
	}
	var files []engine.File
	for _, file := range project.InlineFiles(a.plan.model.Project, p) {
		files = append(files, engine.TextFile(file.Name, file.Mode, []byte(file.Content), file.Owner))
	}
	if len(files) == 0 {
		return nil
	}
	record := a.sandbox.Record()
	return a.plan.engine.Containers.WriteVolume(ctx, record.Project, record.Image, p.Volumes[names.InlineVolume].Name, files)
}

// makeMissingFolders makes the bound folders that the worktree lacks, such as an ignored ./logs.
func (a *attempt) makeMissingFolders() {
	record, missing := a.sandbox.Record(), a.generated.placement.MissingPaths
	makeFolders(record.Worktree(), slices.DeleteFunc(project.CreatedBinds(a.generated.project, record.Worktree()), func(folder string) bool {
		return missing[folder] != definition.UseEmptyFolder
	}))
}

// bringUp has the engine run the project: images, then containers, then data, then the services in their order.
func (a *attempt) bringUp(ctx context.Context) error {
	e, projectName, wasUp := a.plan.engine, a.plan.record.Project, a.sandbox.Record().ProjectDigest != ""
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
	a.makeMountPoints()
	if err := a.link.Stack().Stop(ctx, a.generated.project, a.request.Restart); err != nil {
		return err
	}
	if err := a.noticeLostVolumes(ctx); err != nil {
		return err
	}
	if err := a.renewVolumes(ctx); err != nil {
		return err
	}
	if a.baseTree, err = a.trustedTree(ctx); err != nil {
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
	if err := a.handOverNewFolders(ctx); err != nil {
		return err
	}
	if err := a.sandbox.Update(ctx, func(record *state.Record) { record.MadeVolumes = volumes }); err != nil {
		return err
	}
	if err := a.copyData(ctx); err != nil {
		return err
	}
	a.makeMissingFolders()
	if err := a.writeInlineFiles(ctx, a.generated.project); err != nil {
		return err
	}
	if err := a.startServices(ctx, startup); err != nil {
		return err
	}
	workspace := startup.Container(names.Workspace) // as it was before this start
	if replaced, err := a.setUpDevContainer(ctx, workspace.ID); err != nil {
		return err
	} else if replaced {
		a.request.Build, a.request.RenewVolumes, a.request.Restart = false, false, nil
		return a.bringUp(ctx)
	}
	if !workspace.Running || !wasUp {
		if err := a.runStartCommands(ctx); err != nil {
			return err
		}
	}
	return a.sandbox.Update(ctx, func(record *state.Record) {
		record.ProjectDigest, record.PolicyDigest = digest, PolicyDigest(a.plan.config)
	})
}

// handOverNewFolders is makeMissingFolders for copy mode, in which such a folder is a volume.
func (a *attempt) handOverNewFolders(ctx context.Context) error {
	record := a.sandbox.Record()
	volumes := slices.DeleteFunc(project.FolderVolumesOf(record.User, a.generated.project, a.generated.placement.MissingPaths),
		func(name string) bool { return slices.Contains(record.MadeVolumes, name) })
	if len(volumes) == 0 {
		return nil
	}
	return a.plan.engine.Containers.ChownVolumes(ctx, record.Project, record.Image, volumes, record.User)
}

func (a *attempt) renewVolumes(ctx context.Context) error {
	if !a.request.RenewVolumes {
		return nil
	}
	renewed := renewedServices(a.sandbox.Record(), a.request)
	if len(renewed) == 0 {
		a.events.Say("No volume is renewed, as those services have none that their files leave without a name.")
		return nil
	}
	if err := a.sandbox.Update(ctx, func(record *state.Record) { record.Installed = nil }); err != nil {
		return err
	}
	return a.link.Stack().RenewVolumes(ctx, a.plan.engine.Containers, renewed)
}

// checkPaths is for just before a service starts, since an earlier one may have made a link.
func (a *attempt) checkPaths(service types.ServiceConfig) error {
	record := a.sandbox.Record()
	if !slices.Contains(record.SubpathBinders, service.Name) {
		return nil
	}
	return pathguard.Check(a.generated.project, record.Worktree())
}

func (a *attempt) startServices(ctx context.Context, startup Startup) error {
	record := a.sandbox.Record()
	startup.CheckBeforeStart(a.checkPaths)
	if record.Contained() {
		if err := startup.Listening(ctx, gateway.Service, gateway.Await); err != nil {
			return err
		}
	}
	hook := a.plan.config.Hooks.PostSyncIn
	if err := a.noticeStaleHookOf(ctx, startup); err != nil {
		return err
	}
	order := chooseStartOrder(a.sandbox.Record(), a.generated.project, hook)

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
		request := installs.Request{Hook: hook, Project: a.generated.project, BaseTree: a.baseTree}
		if err := a.starter.Installs.RunPostSyncIn(ctx, a.link, request); err != nil {
			return err
		}
	} else if err := a.noticeStaleHookOf(ctx, startup); err != nil { // code may have arrived just now
		return err
	}
	// This pass also catches a service that exited just after it started.
	if err := startup.Ready(ctx, record.Services...); err != nil {
		return err
	}
	return awaitForwarders(ctx, startup, slices.DeleteFunc(project.Forwarders(a.generated.project), func(name string) bool {
		return name == names.Forwarder(names.Workspace) // fillWorkspace has waited for it
	}))
}

func awaitForwarders(ctx context.Context, startup Startup, forwarders []string) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, name := range forwarders {
		group.Go(func() error { return startup.Listening(ctx, name, project.AwaitForwarder) })
	}
	return group.Wait()
}

func (a *attempt) startWorkspace(ctx context.Context, startup Startup) error {
	if container := startup.Container(names.Workspace); !container.Running {
		owned := project.OwnedDirs(a.generated.project)
		if err := a.plan.engine.Containers.ChownFolders(ctx, container.ID, a.sandbox.Record().User, owned); err != nil {
			return err
		}
	}
	return startup.Ready(ctx, names.Workspace)
}

func (a *attempt) fillWorkspace(ctx context.Context, startup Startup) error {
	record, container := a.sandbox.Record(), startup.Container(names.Workspace)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return a.deliverCode(ctx, container.ID) })
	group.Go(func() error { return a.plan.engine.Containers.AddAccount(ctx, container.ID, record.User) })
	if !container.Running || a.request.RenewVolumes {
		group.Go(func() error { return a.handOverVolumes(ctx) })
	}
	if !container.Running && record.GitImage != "" {
		group.Go(func() error { return a.link.RunInWorkspace(ctx, linkHome) })
	}
	if forwarder := names.Forwarder(names.Workspace); slices.Contains(record.Services, forwarder) {
		group.Go(func() error { return startup.Listening(ctx, forwarder, project.AwaitForwarder) })
	}
	return group.Wait()
}

// handOverVolumes lets the workspace add packages, which the service then sees.
func (a *attempt) handOverVolumes(ctx context.Context) error {
	record := a.sandbox.Record()
	var dev *definition.DevContainer
	if a.plan.model != nil {
		dev = a.plan.model.DevContainer
	}
	volumes := project.PackageVolumes(a.generated.project, dev)
	if len(volumes) == 0 {
		return nil
	}
	return a.plan.engine.Containers.ChownVolumes(ctx, record.Project, record.Image, volumes, record.User)
}

func (a *attempt) deliverCode(ctx context.Context, containerID string) error {
	var newCheckout git.ID
	if a.plan.branch != nil {
		newCheckout = a.plan.branch.Target
	}
	if err := a.link.DeliverCode(ctx, containerID, newCheckout); err != nil {
		return err
	}
	if err := a.starter.Checkpoints.FillWorkspace(ctx, a.link); err != nil {
		return err
	}
	if a.plan.model == nil { // the services restart as they were last started
		return nil
	}
	return a.link.BringFiles(ctx, containerID, a.plan.config.User.Bring)
}
