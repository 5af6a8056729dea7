package land

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/deadline"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/worktree"
)

// InTheWayError means that the base's worktree has uncommitted files which landing would overwrite. Nothing has landed.
type InTheWayError struct {
	Base, Worktree string
	Paths          []string
}

func (e *InTheWayError) Error() string {
	return fmt.Sprintf("nothing was landed: it would overwrite your uncommitted %s, in the worktree of %s at %s; "+
		"commit, stash or move that, and run this again", text.List(e.Paths), e.Base, e.Worktree)
}

// The user's own git may be at work in the base's worktree, so a refusal there is tried again.
const (
	maxRefusals  = 5
	refusalPause = 200 * time.Millisecond
)

// checkoutFor returns the base's worktree, if it has one, and if the plan can be carried out there.
func (l *landing) checkoutFor(ctx context.Context, p plan) (*git.Repo, error) {
	for refusals := 1; ; refusals++ {
		checkout, err := l.repo.CheckoutOf(ctx, l.base)
		if err != nil {
			return nil, fmt.Errorf("nothing was landed: %w", err)
		} else if checkout == nil {
			return nil, nil
		}
		paths, err := checkout.InTheWay(ctx, p.from, p.result)
		if err != nil {
			return nil, err
		}
		if tip, _ := l.repo.Resolve(ctx, git.BranchRef(l.base)); tip != p.from && ctx.Err() == nil {
			return nil, git.ErrBranchMoved
		} else if len(paths) == 0 {
			return checkout, nil
		} else if refusals == maxRefusals {
			return nil, &InTheWayError{Base: l.base, Worktree: checkout.Root, Paths: paths}
		}
		if err := deadline.Sleep(ctx, refusalPause); err != nil {
			return nil, err
		}
	}
}

func (l *landing) moveBase(ctx context.Context, p plan) error {
	changers, files, err := l.definitionChanges(ctx, p)
	if err != nil {
		return err
	}
	var checkout *git.Repo
	forward := func() error {
		return l.repo.FastForward(ctx, checkout, l.base, p.from, p.result, worktree.LandingReason(namesOf(p.steps)))
	}
	for refusals := 1; ; refusals++ {
		if checkout, err = l.checkoutFor(ctx, p); err != nil {
			return err
		}
		if checkout == l.repo {
			err = l.Trust.GuardLanding(ctx, slices.Concat(changers, namesOf(p.steps))[0], l.options.BranchDefinition, forward)
		} else {
			err = forward()
		}
		if _, refused := errors.AsType[*git.Error](err); !refused {
			break
		} else if refusals == maxRefusals {
			return fmt.Errorf("nothing was landed, since git would not move %q; correct that, and run this again: %w", l.base, err)
		}
		if err := deadline.Sleep(ctx, refusalPause); err != nil {
			return err
		}
	}
	if err != nil {
		return err
	}
	if checkout != l.repo && len(changers) > 0 {
		l.Events.Warn("%s has changed the definition, in %s; read that before you check %s out in the main checkout, "+
			"whose definition is trusted", text.List(changers), text.List(files), l.base)
	}
	if pulled, _ := l.repo.Count(ctx, string(p.start), "^"+string(p.from)); pulled > 0 {
		l.Events.Say("%s also got the %s of the remote's %[1]s that the work is built on.", l.base, text.Count(pulled, "commit"))
	}
	return nil
}

// definitionChanges returns the branches that change the definition, and the files in which they do.
func (l *landing) definitionChanges(ctx context.Context, p plan) (branches, files []string, _ error) {
	definition := l.Trust.DefinitionFiles()
	for _, step := range p.steps {
		changes, err := l.repo.Changes(ctx, step.before, step.after)
		if err != nil {
			return nil, nil, err
		}
		for _, change := range changes {
			if slices.Contains(definition, change.Path) {
				branches, files = append(branches, step.branch.name), append(files, change.Path)
			}
		}
	}
	return slices.Compact(branches), slices.Compact(slices.Sorted(slices.Values(files))), nil
}
