package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
)

// plan checks all that can be checked and asks every question. Its last steps
// claim ports and subnets. Before those it makes nothing, except for the worktree
// that --branch-definition must read.
func (l *launch) plan(ctx context.Context) (err error) {
	connected := make(chan connection, 1)
	go func(s Sandbox) { connected <- s.connect(ctx, l.isNew) }(*l.Sandbox)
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
	l.Mode = mode
	// The branch's own definition can be read only once it has a worktree.
	if !l.options.BranchDefinition {
		l.checkApproval()
		if err := l.load(ctx); err != nil {
			return err
		}
	}
	c := <-connected
	if c.err != nil {
		return c.err
	}
	l.engine, l.EngineID = c.engine, c.identity
	l.NamedAt = cmp.Or(l.NamedAt, time.Now().Unix())
	if l.isNew {
		l.User, l.NoLabels = c.access.User, c.access.DisableSELinux
	}
	if err := l.planData(ctx); err != nil {
		return err
	}
	if !l.options.BranchDefinition {
		if err := l.review(ctx); err != nil {
			return err
		}
	}
	if !hasWorktree {
		if l.branch, err = l.planWorktree(ctx); err != nil {
			return err
		}
	} else if l.options.Use == Remote {
		l.Events.Warn("branch %q has a worktree already, so --use is ignored", l.Branch)
	}
	if l.Origin == "" && l.branch != nil {
		l.Origin = l.branch.target
	}
	if reason != "" {
		l.Events.Say("Using copy mode, because %s.", reason)
	}
	if l.isNew && gitsync.IsPartial(l.Repo) {
		l.Events.Warn("this is a partial clone, so old versions of files may be missing in the sandbox")
	}
	if l.options.BranchDefinition {
		for _, step := range []func(context.Context) error{l.makeWorktree, l.approveBranchDefinition, l.load, l.review} {
			if err := step(ctx); err != nil {
				return err
			}
		}
	}
	if err := l.allocatePorts(ctx); err != nil {
		return err
	}
	return l.allocateSubnets(ctx)
}

func (l *launch) load(ctx context.Context) (err error) {
	if l.config, err = l.Config(); err != nil {
		return err
	}
	if err := l.chooseStack(ctx, &l.config, !l.options.Yes); err != nil {
		return err
	}
	l.model, err = l.loadModel(ctx, l.config)
	return err
}

// connection is made while the definition loads.
type connection struct {
	engine   *engine.Engine
	identity string
	access   engine.Access
	err      error
}

func (s *Sandbox) connect(ctx context.Context, isNew bool) (c connection) {
	var containers []engine.Container
	if isNew {
		if c.engine, c.err = s.Connect(ctx); c.err == nil {
			c.access, c.err = c.engine.Access(ctx)
		}
	} else {
		c.engine, containers, c.err = s.containers(ctx) // which refuses another engine
	}
	if c.identity = s.EngineID; c.err == nil && (c.identity == "" || len(containers) == 0) {
		c.identity, c.err = c.engine.Identity(ctx)
	}
	return c
}

// review finds what is wrong with the definition, and what needs the user's word.
func (l *launch) review(ctx context.Context) error {
	if err := l.generate(ctx); err != nil {
		return err
	}
	return l.confirmShares(ctx)
}

func (l *launch) chooseBase(ctx context.Context) (err error) {
	if l.Base = cmp.Or(l.config.Base, l.Base); l.config.Base != "" {
		if err := l.Repo.CheckBranchName(ctx, l.Base); err != nil {
			return fmt.Errorf("%s: base: %w", config.FileName, err)
		}
	}
	if !l.isNew && l.config.Base == "" {
		_, err := l.baseTips(ctx) // which follows a rename
		return err
	} else if !l.isNew {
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
		l.Events.Say("The worktree %s is gone; making it again.", shortPath(l.Worktree()))
		return &branchPlan{branchFacts: branchFacts{local: tip}, target: tip}, nil
	}
	if l.options.Temporary {
		return &branchPlan{target: git.ID(l.options.From)}, nil
	}
	plan, err := l.planBranch(ctx, l.options)
	return &plan, err
}
