package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/ui"
)

// StartOptions are the flags of start.
type StartOptions struct {
	Yes     bool
	Use     Side
	From    string
	NoFetch bool
	Port    uint16
	Mode    config.Mode
	Build   bool
	// KeepRunning leaves a running sandbox as it is, even if its definition has
	// changed, since someone else may be at work in it.
	KeepRunning bool
	// Temporary makes a new branch at From, whatever the remote has, that goes with the sandbox.
	Temporary bool
}

// Start makes the sandbox of branch, or whatever of it is missing, and returns
// when every service is ready. Once anything has been made, the sandbox is
// returned even beside an error, and the caller must Close it.
func (m *Manager) Start(ctx context.Context, branch string, options StartOptions) (*Sandbox, error) {
	if err := m.Repo.CheckBranchName(ctx, branch); err != nil {
		return nil, err
	}
	cfg, err := m.Config()
	if err != nil {
		return nil, err
	}
	unlock, err := m.lock(ctx, branch)
	if err != nil {
		return nil, err
	}
	defer unlock()
	s, found, err := m.find(branch)
	if err != nil {
		return nil, err
	}
	s.Temporary = s.Temporary || options.Temporary
	l := &launch{Sandbox: s, options: options, config: cfg, isNew: !found}
	if found && options.KeepRunning && !options.Build && cmp.Or(options.Mode, s.Mode) == s.Mode {
		if running, err := l.rejoin(ctx); running || err != nil {
			return s, err
		}
	}
	if err := l.plan(ctx); err != nil {
		return nil, err
	}
	return s, l.applyAvoidingBusyPorts(ctx)
}

// rejoin reports whether the sandbox is up and, if so, only refreshes its code.
func (l *launch) rejoin(ctx context.Context) (running bool, err error) {
	e, containers, err := l.containers(ctx)
	if err != nil {
		return false, err
	}
	workspace, running := findContainer(containers, project.Workspace)
	if !running || l.Applied == "" || !l.allReady(containers, l.Jobs) {
		return false, nil
	}
	if l.worktree, err = l.openWorktree(ctx); l.worktree == nil {
		return false, err
	}
	l.engine = e
	if err := l.deliverCode(ctx, workspace.ID); err != nil {
		return true, err
	}
	return true, l.runDueHooks(ctx, l.config.Hooks)
}

// plan checks all that can be checked and asks every question. It makes
// nothing, except that its last step claims the ports.
func (l *launch) plan(ctx context.Context) (err error) {
	if err := l.chooseBase(ctx); err != nil {
		return err
	}
	hasWorktree, err := l.locateWorktree(ctx, l.isNew)
	if err != nil {
		return err
	}
	mode, reason, err := l.chooseMode(l.options.Mode, l.config)
	if err != nil {
		return err
	}
	l.Mode, l.User = mode, HostUser()
	if l.model, err = l.loadModel(ctx, l.config); err != nil {
		return err
	}
	if l.engine, err = l.Connect(ctx); err != nil {
		return err
	}
	if err := l.generate(); err != nil {
		return err
	}
	if !hasWorktree {
		if l.branch, err = l.planWorktree(ctx); err != nil {
			return err
		}
	} else if l.options.Use == Remote {
		l.Console.Warn("branch %q has a worktree already, so --use is ignored", l.Branch)
	}
	if l.Origin == "" && l.branch != nil {
		l.Origin = l.branch.target
	}
	if reason != "" {
		l.Console.Say("Using copy mode, because %s.", reason)
	}
	if l.isNew && gitsync.IsPartial(l.Repo) {
		l.Console.Warn("this is a partial clone, so old versions of files may be missing in the sandbox")
	}
	return l.allocatePorts(ctx)
}

func (l *launch) chooseBase(ctx context.Context) (err error) {
	if l.Base = cmp.Or(l.config.Base, l.Base); l.config.Base != "" {
		if err := l.Repo.CheckBranchName(ctx, l.Base); err != nil {
			return fmt.Errorf("%s: base: %w", config.FileName, err)
		}
	}
	if !l.isNew {
		return nil
	}
	if commits, err := l.Repo.Count(ctx, "--max-count=1", "--branches", "--remotes"); err != nil {
		return err
	} else if commits == 0 {
		return errors.New("the repository has no commits, so there is nothing to branch from; make one with `git commit`")
	}
	if l.Base == "" {
		if l.Base, err = l.Repo.DefaultBase(ctx, l.Repo.Remote("")); err == nil && l.Base == "" {
			return errors.New("HEAD is detached and there is no main or master; set `base` in sandbox.yaml")
		}
	}
	return err
}

// planWorktree asks nothing about a sandbox whose worktree alone has gone.
func (l *launch) planWorktree(ctx context.Context) (*branchPlan, error) {
	if tip, err := l.Repo.Resolve(ctx, git.BranchRef(l.Branch)); err != nil {
		return nil, err
	} else if !l.isNew && tip != "" && l.options.Use != Remote {
		l.Console.Say("The worktree %s is gone; making it again.", ui.Path(l.Worktree()))
		return &branchPlan{branchFacts: branchFacts{local: tip}, target: tip}, nil
	}
	if l.options.Temporary {
		return &branchPlan{target: git.ID(l.options.From)}, nil
	}
	plan, err := l.planBranch(ctx, l.options)
	return &plan, err
}

// chooseMode returns the mode and, if nobody asked for it, the reason.
func (s *Sandbox) chooseMode(flag config.Mode, cfg config.Config) (mode config.Mode, reason string, err error) {
	switch {
	case s.Engine.Remote():
		reason = "the engine is remote"
	case s.Worktree() == s.Repo.Root:
		reason = "the branch is checked out in the main checkout"
	}
	switch mode = cmp.Or(flag, s.Mode); {
	case s.Mode != "" && mode != s.Mode:
		return "", "", fmt.Errorf("sandbox %q is in %s mode; run `docker sandbox clean %s`, then start it with --mode %s", s.Branch, s.Mode, ui.Quote(s.Branch), mode)
	case reason != "" && mode == config.Mount && s.Mode == "":
		return "", "", fmt.Errorf("mount mode cannot work, because %s; pass --mode copy", reason)
	case reason != "" && mode == config.Mount:
		return "", "", fmt.Errorf("mount mode cannot work, because %s; run `docker sandbox clean %s` and start again", reason, ui.Quote(s.Branch))
	case reason != "" && mode == "":
		return config.Copy, reason, nil
	}
	return cmp.Or(mode, cfg.Workspace.Mode, config.Mount), "", nil
}

func (l *launch) generate() (err error) {
	if l.placed, err = l.placement(l.model); err != nil {
		return err
	}
	l.placed.Subpaths = l.engine.HasSubpaths()
	l.generated, err = project.Generate(l.model, l.placed)
	return err
}
