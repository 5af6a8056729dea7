// Package land moves a local base branch forward by the work of several branches: all of it, or none.
// It combines them in git's object store, verifies that result in a throwaway sandbox, and then fast-forwards.
package land

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/lookup"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/secret"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/teardown"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/trust"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/worktree"
)

// Lander lands the branches of one repository.
type Lander struct {
	States *state.Store
	Finder *lookup.Finder
	Host   *worktree.Host
	Trust  *trust.Ledger
	Links  *workspace.Linker
	// StarterFor returns a starter that also writes the output of hooks to a writer.
	StarterFor func(output io.Writer) *start.Starter
	Remover    *teardown.Remover
	Guard      *activity.Guard
	// Engine is where new sandboxes go.
	Engine engine.Endpoint
	// Secrets returns the values to hide in what a sandbox prints.
	Secrets func(context.Context, *workspace.Link) (secret.Set, error)
	// Work has the agent of a branch work on a prompt until it is done. Only Options.Fix needs it.
	Work   func(ctx context.Context, branch, prompt string) error
	Events event.Reporter
}

// Options are the flags of land.
type Options struct {
	Squash bool
	DryRun bool
	Clean  bool

	Verify           string
	VerifyIdle       time.Duration
	DataFrom         string
	BranchDefinition bool
	Share            []string

	Fix   bool
	Fixes int // at most

	Yes   bool
	Force bool // with Clean, ends any agent first
}

// Result is a landing. Its fields are a promise to users' scripts.
type Result struct {
	Base     string
	From, To git.ID // the base before and after; To is what a dry run would move it to
	Branches []Landed
	Verified bool
	DryRun   bool
	Fixes    int
}

// Landed is one branch's part in a landing.
type Landed struct {
	Branch  string
	Tip     git.ID // the branch itself stays there
	Commits int    // new on the base; 0 if that has its work already
}

// IsConflict reports whether err is a clash of changes, which has left everything as it was.
func IsConflict(err error) bool {
	var conflict *ConflictError
	var inTheWay *InTheWayError
	return errors.As(err, &conflict) || errors.As(err, &inTheWay)
}

// maxMoves is how often the base may move during a landing before that gives up.
const maxMoves = 5

// landing is one command's work.
type landing struct {
	*Lander
	repo    *git.Repo
	options Options

	base     string
	branches []*branch
	trials   map[git.ID]*failure // by tree; nil for one that has passed
	fixes    int
}

// Land lands the branches in their order. The result is set only if they have landed, though cleaning may have failed.
func (l *Lander) Land(ctx context.Context, names []string, options Options) (Result, error) {
	unlock, err := l.States.LockTemporary(ctx, trialBranch)
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	job := &landing{Lander: l, repo: l.Host.Repo, options: options, trials: map[git.ID]*failure{}}
	if err := job.discardLeftTrial(ctx); err != nil {
		return Result{}, err
	}
	if err := job.findBranches(ctx, names); err != nil {
		return Result{}, err
	}
	if err := job.guardCleaning(ctx); err != nil {
		return Result{}, err
	}
	result, err := job.tryUntilLanded(ctx)
	if err != nil || options.DryRun {
		return result, err
	}
	job.mentionLaterCommits(ctx)
	return result, job.clean(ctx)
}

func (l *landing) tryUntilLanded(ctx context.Context) (Result, error) {
	for moves := 0; ; {
		result, err := l.try(ctx)
		var found problem
		switch {
		case errors.Is(err, git.ErrBranchMoved) && moves < maxMoves:
			moves++
			l.Events.Say("%s has moved meanwhile, so the branches are put on it again.", l.base)
		case errors.Is(err, git.ErrBranchMoved):
			return Result{}, fmt.Errorf("nothing was landed, since %q keeps moving; run this again when it is at rest", l.base)
		case errors.As(err, &found) && l.options.Fix:
			if err := l.fix(ctx, found); err != nil {
				return Result{}, err
			}
		default:
			return result, err
		}
	}
}

func (l *landing) try(ctx context.Context) (Result, error) {
	if err := l.readTips(ctx); err != nil {
		return Result{}, err
	}
	plan, err := l.combine(ctx)
	if err != nil {
		return Result{}, err
	}
	if plan.result == plan.from {
		return l.resultOf(plan), nil
	}
	// A first look, so that a long verification is not in vain.
	if _, err := l.checkoutFor(ctx, plan); err != nil {
		return Result{}, err
	}
	if err := l.sign(ctx, &plan); err != nil {
		return Result{}, err
	}
	if err := l.verify(ctx, plan); err != nil {
		return Result{}, err
	}
	if !l.options.DryRun {
		if err := l.moveBase(ctx, plan); err != nil {
			return Result{}, err
		}
	}
	return l.resultOf(plan), nil
}

func (l *landing) resultOf(plan plan) Result {
	result := Result{
		Base: l.base, From: plan.from, To: plan.result, DryRun: l.options.DryRun, Fixes: l.fixes,
		Verified: l.options.Verify != "" && plan.result != plan.from,
	}
	for _, step := range plan.steps {
		result.Branches = append(result.Branches, Landed{Branch: step.branch.name, Tip: step.branch.tip, Commits: step.commits})
	}
	return result
}
