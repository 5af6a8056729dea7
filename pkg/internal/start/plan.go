package start

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/alloc"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/hostroutes"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/services"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/trust"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/worktree"
)

// plan is a start that has been checked, and whose questions have been answered.
type plan struct {
	// record is a draft. Only the fields that recordPlan names are stored from it.
	record state.Record
	isNew  bool
	engine Engine
	config config.Config
	model  *definition.Model
	// branch is nil if the worktree existed before this start.
	branch *worktree.BranchPlan
	// checkout is the worktree, once this start has made sure of it.
	checkout *git.Repo
	// choosesNow means that this start makes the sandbox's choices.
	choosesNow bool
	// share are the services of --share.
	share []string
	// mayStop are the services whose users have been asked or told.
	mayStop []string
	first   firstLook
	// looks are those at the engine's files, each of which has a container until it ends.
	looks sync.WaitGroup
}

// plan checks all that can be checked and asks every question. Its last steps claim ports and
// subnets. Before those it makes nothing, except for the worktree that --branch-definition must read.
func (s *Starter) plan(ctx context.Context, request Request, record state.Record, cfg config.Config, isNew bool) (_ *plan, err error) {
	record.Temporary = record.Temporary || request.Temporary
	record.NamedAt = cmp.Or(record.NamedAt, time.Now().Unix())
	p := &plan{record: record, isNew: isNew, config: cfg}
	defer p.looks.Wait()
	// The engine answers while the definition loads.
	connected := s.connectInBackground(ctx, record, isNew)
	defer func() {
		if err != nil {
			go func() { connected().first.exec.Close() }()
		}
	}()
	if err := s.planBeforeWorktree(ctx, request, p, connected); err != nil {
		return nil, err
	}
	if request.BranchDefinition {
		if err := s.planFromWorktree(ctx, request, p); err != nil {
			return nil, err
		}
	}
	if p.record.Network, err = s.claimPorts(ctx, request, p, p.record, nil); err != nil {
		return nil, err
	}
	if err := s.claimHostname(ctx, p); err != nil {
		return nil, err
	}
	p.record.Subnets, err = s.claimSubnets(ctx, p)
	return p, err
}

// planBeforeWorktree is the first stage. Without --branch-definition it is the only one.
func (s *Starter) planBeforeWorktree(ctx context.Context, request Request, p *plan, connected func() engineAnswers) (err error) {
	record, events := &p.record, s.Events.For(p.record.ID)
	if record.Base, err = s.chooseBase(ctx, p); err != nil {
		return err
	}
	if _, err := state.WorktreesDir(s.Host.Repo, p.config); err != nil && p.isNew {
		return err
	}
	folder, hasWorktree, err := s.Host.Locate(ctx, *record, p.isNew)
	if err != nil {
		return err
	}
	if err := s.planOrigin(ctx, request.FromCheckpoint, p); err != nil {
		return err
	}
	if p.isNew && hasWorktree && record.Origin != nil {
		return worktree.NotNewError(record.Branch)
	}
	record.SetWorktree(folder)
	looked := s.lookInBackground(ctx, p, request.Mode)
	if err := s.listIncluded(ctx, record, hasWorktree); err != nil {
		return err
	}
	if !request.BranchDefinition {
		if err := s.loadDefinition(ctx, request, p); err != nil {
			return err
		}
	}
	answers := connected()
	if answers.err != nil {
		return answers.err
	}
	p.engine, p.first, record.EngineID = answers.engine, answers.first, answers.identity
	if p.isNew {
		record.User, record.DisableSELinux = answers.access.User, answers.access.DisableSELinux
	}
	copyReason, err := s.planMode(ctx, request.Mode, p, <-looked)
	if err != nil {
		return err
	}
	if err := s.planData(ctx, request.DataFrom, p); err != nil {
		return err
	}
	if !request.BranchDefinition {
		if err := s.validate(ctx, request, p); err != nil {
			return err
		}
	}
	if !hasWorktree {
		if p.branch, err = s.planBranch(ctx, request, p); err != nil {
			return err
		}
		record.StartCommit = cmp.Or(record.StartCommit, p.branch.Target)
		if len(p.branch.Bases) > 0 {
			record.Base, record.Bases = p.branch.Bases[0], p.branch.Bases
		}
	} else if request.Use == worktree.Remote {
		events.Warn("branch %q has a worktree already, so --use is ignored", record.Branch)
	}
	if copyReason != "" {
		events.Say("Using copy mode, because %s.", copyReason)
	}
	if p.isNew && gitsync.IsPartial(s.Host.Repo) {
		events.Warn("this is a partial clone, so old versions of files may be missing in the sandbox")
	}
	return nil
}

// planFromWorktree is the second stage, for --branch-definition: the branch's own
// definition can be read only once it has a worktree.
func (s *Starter) planFromWorktree(ctx context.Context, request Request, p *plan) error {
	sandbox, err := s.recordPlan(ctx, p)
	if err != nil {
		return err
	}
	if p.checkout, err = s.Host.Tree(sandbox).Make(ctx, p.branch); err != nil {
		return err
	}
	p.record = sandbox.Record()
	if p.record.ApprovedDigest, err = s.Trust.ApproveBranchDefinition(p.record); err != nil {
		return err
	}
	if err := s.loadDefinition(ctx, request, p); err != nil {
		return err
	}
	return s.validate(ctx, request, p)
}

// recordPlan stores what was planned. It comes before anything is made, so that clean can find whatever is.
func (s *Starter) recordPlan(ctx context.Context, p *plan) (*state.Handle, error) {
	planned := p.record
	planned.GitCommonDir = s.Host.Repo.CommonDir
	firstTime := p.checkout == nil
	checkoutDue := firstTime && p.branch != nil
	if p.isNew && firstTime {
		planned.CheckoutDue = checkoutDue
		return s.States.Handle(planned), s.States.Create(ctx, planned)
	}
	sandbox := s.States.Handle(planned)
	return sandbox, sandbox.Update(ctx, func(record *state.Record) {
		record.Base, record.Bases = planned.Base, planned.Bases
		record.EngineID = planned.EngineID
		record.NamedAt = cmp.Or(record.NamedAt, planned.NamedAt)
		record.GitCommonDir = planned.GitCommonDir
		record.WorktreePath = planned.WorktreePath
		record.Choices = planned.Choices
		record.Included, record.IncludeDigest, record.NewIncludes = planned.Included, planned.IncludeDigest, planned.NewIncludes
		record.Temporary = planned.Temporary
		record.StartCommit = planned.StartCommit
		record.Network = planned.Network
		record.ApprovedDigest = planned.ApprovedDigest
		record.DataFrom, record.DataDue = planned.DataFrom, planned.DataDue
		record.CheckoutDue = record.CheckoutDue || checkoutDue
	})
}

// engineAnswers is what planning must know about the sandbox's engine.
type engineAnswers struct {
	engine   Engine
	identity string
	access   engine.Access // only for a new sandbox
	first    firstLook
	err      error
}

func (s *Starter) connectInBackground(ctx context.Context, record state.Record, isNew bool) (await func() engineAnswers) {
	await = sync.OnceValue(func() engineAnswers { return s.askEngine(ctx, record, isNew) })
	go await()
	return await
}

func (s *Starter) askEngine(ctx context.Context, record state.Record, isNew bool) engineAnswers {
	e, err := s.Connect(ctx, record)
	if err != nil {
		return engineAnswers{err: err}
	}
	answers := engineAnswers{engine: e, identity: record.EngineID}
	var containers []engine.Container
	if isNew {
		answers.access, answers.err = e.Facts.Access(ctx)
	} else {
		containers, answers.err = s.Stacks.Of(record).Containers(ctx) // which refuses another engine
		answers.first = firstLook{containers: containers, time: time.Now()}
	}
	if running, isRunning := services.FindRunning(containers, names.Workspace); isRunning {
		answers.first.exec = s.Links.BeginExec(ctx, record, running.ID)
	}
	if answers.err == nil && (answers.identity == "" || len(containers) == 0) {
		answers.identity, answers.err = e.Facts.Identity(ctx)
	}
	return answers
}

func (s *Starter) chooseBase(ctx context.Context, p *plan) (string, error) {
	repo, configured := s.Host.Repo, p.config.Base
	if configured != "" {
		if err := repo.CheckBranchName(ctx, configured); err != nil {
			return "", fmt.Errorf("%s: base: %w", config.FileName, err)
		}
	}
	if draft := state.Unstored(p.record); s.Host.Tree(draft).HasOwnBase() {
		base, err := s.Host.Tree(draft).Base(ctx)
		p.record.Bases = draft.Record().Bases
		return base, err
	}
	if !p.isNew && configured != "" {
		return configured, nil
	}
	if !p.isNew {
		return s.Host.Tree(s.States.Handle(p.record)).Base(ctx)
	}
	commits, err := repo.Count(ctx, "--max-count=1", "--branches", "--remotes")
	if err != nil {
		return "", err
	}
	if commits == 0 {
		return "", errors.New("the repository has no commits, so there is nothing to branch from; make one with `git commit`")
	}
	base, err := s.Host.BaseBranch(ctx, p.config)
	if err == nil && base == "" {
		err = errors.New("HEAD is detached and there is no main or master; set `base` in sandbox.yaml")
	}
	return base, err
}

// listIncluded looks through the main checkout only for a new worktree or a changed list, as that takes long in a large one.
func (s *Starter) listIncluded(ctx context.Context, record *state.Record, hasWorktree bool) error {
	digest := s.Host.IncludeDigest()
	if hasWorktree && digest == record.IncludeDigest {
		return nil
	}
	included, err := s.Host.Included(ctx)
	// The first release copied them without keeping a list.
	if hasWorktree && !record.IsOfFirstRelease() && !record.HasYetToChoose() {
		added := slices.DeleteFunc(slices.Clone(included), func(name string) bool { return slices.Contains(record.Included, name) })
		record.NewIncludes = slices.Concat(record.NewIncludes, added)
	}
	record.Included, record.IncludeDigest = included, digest
	return err
}

func (s *Starter) loadDefinition(ctx context.Context, request Request, p *plan) (err error) {
	p.choosesNow = p.record.HasYetToChoose()
	p.share = request.Share
	if p.config, p.model, err = s.Generator.define(ctx, &p.record, request); err == nil && !p.choosesNow {
		s.Trust.MentionOtherChoices(p.record, p.model)
	}
	return err
}

// reload is for a definition that was loaded before the record's ports were chosen, or its worktree was made.
func (s *Starter) reload(ctx context.Context, p *plan, record state.Record) (err error) {
	isStale := record.NREPLPort != 0 && record.NREPLPort != p.model.NREPLPort || p.model.UsesPortVariables()
	if !isStale && p.branch != nil && p.checkout != nil {
		needs, err := s.Generator.needs(ctx, record, p.model.Source)
		isStale = err != nil || !needs.Equal(p.model.Needs)
	}
	if isStale {
		p.model, err = s.Generator.load(ctx, record, p.config, p.share)
	}
	return err
}

// claimHostname gives a name only to a sandbox that has had no addresses yet.
func (s *Starter) claimHostname(ctx context.Context, p *plan) error {
	choices := p.record.Chosen()
	if isWanted := p.choosesNow && p.config.Network.Hostnames.IsOn(); !isWanted && choices.Hostname == "" {
		return nil
	}
	var err error
	choices.Hostname, err = s.Claims.ClaimHostname(ctx, p.record)
	p.record.Choices, p.model.Choices = &choices, choices
	return err
}

// validate finds what is wrong with the definition, and what needs the user's word.
func (s *Starter) validate(ctx context.Context, request Request, p *plan) error {
	trial, err := s.Generator.generate(ctx, p.engine.Facts, p.record, p.model)
	if err != nil {
		return err
	}
	if p.isNew {
		go p.engine.Images.LookAhead(ctx, trial.project)
	}
	return s.Trust.ConfirmShares(ctx, trust.ShareRequest{
		Needed:   p.model.HostAccess(),
		Services: slices.Sorted(maps.Keys(trial.project.AllServices())),
		InConfig: p.config.Share,
		InFlags:  request.Share,
		MayAsk:   !request.Yes,
	})
}

func (s *Starter) planData(ctx context.Context, from string, p *plan) error {
	if takes, err := takesData(p.record, p.isNew, from); !takes {
		return err
	}
	p.record.DataFrom, p.record.DataDue = from, true
	if from == OwnStack {
		return nil
	}
	source, err := s.Finder.Open(ctx, from)
	if err != nil {
		return fmt.Errorf("--data-from: %w\nFor your own Compose stack, pass --data-from %s", err, OwnStack)
	}
	if source.Engine.Host != p.record.Engine.Host {
		return fmt.Errorf("--data-from: sandbox %q is on the engine at %s; start this one there too", from, source.Engine.Host)
	}
	return nil
}

// planBranch asks nothing about a sandbox whose worktree alone has gone.
func (s *Starter) planBranch(ctx context.Context, request Request, p *plan) (*worktree.BranchPlan, error) {
	tip, err := s.Host.Repo.Resolve(ctx, git.BranchRef(p.record.Branch))
	if err != nil {
		return nil, err
	}
	if !p.isNew && tip != "" && request.Use != worktree.Remote {
		s.Events.For(p.record.ID).Say("The worktree %s is gone; making it again.", s.Events.Path(p.record.Worktree()))
		return &worktree.BranchPlan{Facts: worktree.BranchFacts{LocalTip: tip}, Target: tip}, nil
	}
	if p.record.Origin != nil && p.record.Origin.WorktreeDue {
		return s.planBranchAtOrigin(ctx, request, p)
	}
	if request.Temporary {
		return &worktree.BranchPlan{Target: git.ID(request.From)}, nil
	}
	branch, err := s.Host.PlanBranch(ctx, worktree.BranchRequest{
		Branch: p.record.Branch, Base: p.record.Base,
		Use: request.Use, From: request.From, Yes: request.Yes, NoFetch: request.NoFetch,
	})
	return &branch, err
}

// claimPorts returns the record's Network with its ports chosen. refused are ports that the engine found taken.
func (s *Starter) claimPorts(ctx context.Context, request Request, p *plan, record state.Record, refused []int) (state.Network, error) {
	network := record.Network
	var err error
	running := p.first.containers
	if len(refused) > 0 || !p.first.holdsAllPorts(record, request, p.model.WantedPorts()) {
		if running, err = p.engine.Facts.RunningContainers(ctx); err != nil {
			return network, err
		}
	}
	if original := request.OriginalPorts; original != nil && *original != network.OriginalPorts {
		network.OriginalPorts = *original
		// Only the nREPL keeps its place.
		network.Ports = slices.DeleteFunc(slices.Clone(network.Ports), func(port names.Port) bool { return port.Published != network.NREPLPort })
	}
	network.Ports, err = s.Claims.ClaimPorts(ctx, record, alloc.PortRequest{
		Branch:   record.Branch,
		Wanted:   p.model.WantedPorts(),
		Previous: network.Ports,
		Exact:    int(request.Port),
		Original: network.OriginalPorts,
		InUse:    alloc.InUseByOthers(record, running, refused),
	})
	network.NREPLPort = 0
	for _, port := range network.Ports {
		if port.NREPL {
			network.NREPLPort = port.Published
		}
	}
	return network, err
}

func (s *Starter) claimSubnets(ctx context.Context, p *plan) (map[string]netip.Prefix, error) {
	owners, err := p.engine.Facts.Subnets(ctx)
	if err != nil {
		return nil, err
	}
	request := subnetRequest(p.record, p.model)
	if !p.record.Engine.Remote() {
		// The sandbox's own bridges are among the host's routes.
		request.Taken = slices.DeleteFunc(hostroutes.Host(), func(route netip.Prefix) bool { return owners[route] == p.record.Project })
	}
	for subnet, owner := range owners {
		if owner != p.record.Project {
			request.Taken = append(request.Taken, subnet)
		}
	}
	return s.Claims.ClaimSubnets(ctx, p.record, request)
}
