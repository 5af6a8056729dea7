// Package start brings a branch's sandbox up. A start is planned first, which checks everything and asks
// every question (plan.go), and then applied, which can be cut short and run again (apply.go).
// Its decisions are pure functions, in decide.go.
package start

import (
	"context"
	"errors"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/alloc"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/checkpoint"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/installs"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/lookup"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/services"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/trust"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/worktree"
)

// Starter starts the sandboxes of one repository.
type Starter struct {
	States      *state.Store
	Finder      *lookup.Finder
	Host        *worktree.Host
	Trust       *trust.Ledger
	Claims      *alloc.Registry
	Generator   *Generator
	Stacks      services.Stacks
	Links       *workspace.Linker
	Guard       *activity.Guard
	Checkpoints *checkpoint.Keeper
	Installs    *installs.Keeper
	Connect     func(context.Context, state.Record) (Engine, error)
	Events      event.Reporter
}

// Request is a start as the user has asked for it.
type Request struct {
	Branch string
	// Engine is where a new sandbox goes. One that exists stays where it is.
	Engine engine.Endpoint

	Yes bool
	// Force ends the agents that the start would cut off. Without it, such a start is refused.
	Force   bool
	Use     worktree.Side
	From    string
	NoFetch bool
	Port    uint16
	Mode    config.Mode
	Build   bool
	// RenewVolumes has the volumes that the files leave anonymous filled from the image again.
	RenewVolumes     bool
	DataFrom         string
	FromCheckpoint   string
	Share            []string
	BranchDefinition bool
	// OriginalPorts is nil to leave the choice as it is.
	OriginalPorts *bool

	// KeepRunning leaves a running sandbox as it is, even if its definition has changed,
	// since someone else may be at work in it. A new allowlist or new limits do apply.
	KeepRunning bool
	// Temporary makes a new branch at From, whatever the remote has, that is removed with the sandbox.
	Temporary bool
	// Restart are services to stop and start again.
	Restart []string
}

// Result is a started sandbox.
type Result struct {
	// Link is set once anything has been made, even beside an error. The caller must then Close it.
	Link *workspace.Link
}

// Start makes the sandbox of a branch, or whatever of it is missing, and returns when every service is ready.
func (s *Starter) Start(ctx context.Context, request Request) (Result, error) {
	result, err := s.startOnce(ctx, request)
	if _, lost := errors.AsType[*workspace.CoverLostError](err); !lost || ctx.Err() != nil {
		return result, err
	}
	// The containers have been stopped, and starting them mounts the cover again.
	result.Link.Events().Warn("%v", err)
	result.Link.Close()
	return s.startOnce(ctx, request)
}

func (s *Starter) startOnce(ctx context.Context, request Request) (Result, error) {
	if err := s.Host.Repo.CheckBranchName(ctx, request.Branch); err != nil {
		return Result{}, err
	}
	if request.BranchDefinition {
		if err := s.Trust.ApproveSyncedDefinition(ctx); err != nil {
			return Result{}, err
		}
	}
	unlock, err := s.States.LockSandbox(ctx, request.Branch)
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	record, found, err := s.Finder.OpenOrNew(ctx, request.Branch, request.Engine)
	if err != nil {
		return Result{}, err
	}
	rewindEnded, err := s.finishRewind(ctx, &record)
	if err != nil {
		return Result{}, err
	}
	defer rewindEnded()
	cfg, err := s.Trust.ConfigOf(record)
	if err != nil {
		return Result{}, err
	}
	// The sync of a start checks the workspace's cover, at no cost.
	if len(record.GitCovers) != 1 {
		s.Links.Open(record).CheckCover(ctx)
	}
	if found && mayReuseRunning(record, request) {
		link := s.Links.Open(record)
		if reused, err := reuseRunning(ctx, link, cfg); reused || err != nil {
			return Result{Link: link}, err
		}
	}
	planned, err := s.plan(ctx, request, record, cfg, !found)
	if err != nil {
		return Result{}, err
	}
	defer planned.first.exec.Close()
	if err := s.guardBeforeApplying(ctx, request, planned); err != nil {
		return Result{}, err
	}
	return s.apply(ctx, request, planned)
}

// reuseRunning reports whether the sandbox is up and, if so, only refreshes its code.
func reuseRunning(ctx context.Context, link *workspace.Link, cfg config.Config) (reused bool, err error) {
	containers, err := link.Stack().Containers(ctx)
	if err != nil || !isUp(link.Record(), containers, PolicyDigest(cfg), link.Record().Jobs) {
		return false, err
	}
	if checkout, err := link.Tree().Open(ctx); checkout == nil {
		return false, err
	}
	running, _ := services.FindRunning(containers, names.Workspace)
	if err := link.DeliverCode(ctx, running.ID, ""); err != nil {
		return true, err
	}
	if err := link.BringFiles(ctx, running.ID, cfg.User.Bring); err != nil {
		return true, err
	}
	if err := noticeStaleHook(ctx, link, cfg.Hooks.PostSyncIn, containers); err != nil {
		return true, err
	}
	return true, link.RunDueHooks(ctx, cfg.Hooks)
}

// Preview returns the project that start would run for branch, on the engine at home if the sandbox is new.
// It needs no engine, branch or worktree; ports that are not allocated yet are provisional.
// leftOut names what the definition asks for and would not get.
func (s *Starter) Preview(ctx context.Context, branch string, home engine.Endpoint) (_ *types.Project, leftOut []string, _ error) {
	if err := s.Host.Repo.CheckBranchName(ctx, branch); err != nil {
		return nil, nil, err
	}
	record, found, err := s.States.Find(ctx, branch)
	if err != nil {
		return nil, nil, err
	}
	if record.Problem != nil {
		return nil, nil, errors.New(record.ProblemText())
	}
	if !found {
		cfg, err := s.Trust.Config()
		if err != nil {
			return nil, nil, err
		}
		if _, err := state.WorktreesDir(s.Host.Repo, cfg); err != nil {
			return nil, nil, err
		}
		if record.Included, err = s.Host.Included(ctx); err != nil {
			return nil, nil, err
		}
		record.Engine = home
		record.User = engine.HostPlatform().Access().User
		if folder, _, err := s.Host.Locate(ctx, record, true); err == nil {
			record.SetWorktree(folder)
		}
		unseen := ""
		if home.Remote() { // a start would ask the engine, and this is the likely answer
			unseen = s.Host.Repo.Root
		}
		if record.Mode, _, err = chooseMode(record, "", cfg, unseen); err != nil {
			return nil, nil, err
		}
	}
	return s.Generator.preview(ctx, record)
}

// Hazards returns the ways in which the worktrees of new sandboxes would upset the user's own tools. generated is a Preview.
func (s *Starter) Hazards(generated *types.Project) []worktree.Hazard {
	cfg, _ := s.Trust.Config() // the preview has read it
	dir, _ := state.WorktreesDir(s.Host.Repo, cfg)
	var builds []types.BuildConfig
	for _, mount := range generated.Services[names.Workspace].Volumes {
		if mount.Target == names.CodeDir {
			builds = project.WholeBuilds(generated, mount.Source)
		}
	}
	return worktree.Hazards(s.Host.Repo.Root, dir, builds)
}
