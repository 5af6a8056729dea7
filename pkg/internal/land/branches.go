package land

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/lookup"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/teardown"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/worktree"
)

// branch is one to land. It need not have a sandbox.
type branch struct {
	name    string
	base    string
	sandbox *state.Record
	tree    *worktree.Tree
	// tip is "" for a branch that has landed and been deleted.
	tip git.ID
	// offered are the results that its agent was asked to build on.
	offered []git.ID
}

func (l *landing) findBranches(ctx context.Context, names []string) error {
	cfg, err := l.Trust.Config()
	if err != nil {
		return err
	}
	defaultBase, err := l.Host.BaseBranch(ctx, cfg)
	if err != nil {
		return err
	}
	var bases []string
	for _, name := range names {
		b, err := l.findBranch(ctx, name, defaultBase)
		if err != nil {
			return err
		}
		l.branches, bases = append(l.branches, b), append(bases, b.base)
	}
	l.base, err = chooseBase(names, bases)
	return err
}

func (l *landing) findBranch(ctx context.Context, name, defaultBase string) (_ *branch, err error) {
	if err := l.repo.CheckBranchName(ctx, name); err != nil {
		return nil, err
	}
	b := &branch{name: name, tree: l.Host.BranchTree(name, defaultBase)}
	sandbox, err := l.Finder.Open(ctx, name)
	if _, isMissing := errors.AsType[*lookup.NotFoundError](err); err == nil {
		b.sandbox, b.tree = &sandbox, l.Host.Tree(l.States.Handle(sandbox))
	} else if !isMissing {
		return nil, err
	}
	b.base, err = b.tree.Base(ctx)
	return b, err
}

// chooseBase returns the branch to land on. bases has each branch's own, which may be a branch before it in the list.
func chooseBase(names, bases []string) (string, error) {
	for i, name := range names {
		switch {
		case slices.Contains(names[:i], name):
			return "", fmt.Errorf("branch %q is named twice; name it once", name)
		case bases[i] == name:
			return "", fmt.Errorf("%q is the base itself; name the branches to land on it", name)
		case slices.Contains(names[i:], bases[i]) && bases[slices.Index(names, bases[i])] != bases[i]:
			return "", fmt.Errorf("branch %q is built on %q; name that one first", name, bases[i])
		case bases[i] != bases[0] && !slices.Contains(names[:i], bases[i]):
			return "", fmt.Errorf("branch %q has the base %q, and %q has %q; land them apart", names[0], bases[0], name, bases[i])
		}
	}
	return bases[0], nil
}

// readTips first brings each sandbox's work to the host.
func (l *landing) readTips(ctx context.Context) error {
	for _, b := range l.branches {
		if err := l.readTip(ctx, b); err != nil {
			return fmt.Errorf("nothing was landed: %w", err)
		}
	}
	return nil
}

func (l *landing) readTip(ctx context.Context, b *branch) (err error) {
	if b.tip, err = b.tree.Tip(ctx); err != nil {
		return err
	}
	if b.tip == "" {
		// A landing that was cut short while it cleaned can be run again.
		if landings, err := l.Host.Landings(ctx, l.base, b.name); err != nil || len(landings) > 0 {
			return err
		}
		return fmt.Errorf("there is no local branch %q; `docker sandbox list` shows those that have a sandbox", b.name)
	}
	if b.sandbox == nil {
		return nil
	}
	link := l.Links.Open(*b.sandbox)
	defer link.Close()
	link.CheckCover(ctx)
	if checkout, err := b.tree.Open(ctx); err != nil {
		return err
	} else if checkout == nil { // its commits cannot be synced
		return link.SaveAll(ctx)
	}
	if err := syncOut(ctx, link); err != nil {
		return fmt.Errorf("branch %q: %w", b.name, err)
	}
	b.tip, err = b.tree.CommittedTip(ctx)
	return err
}

// syncOut also takes a sandbox whose clean was cut short, so that it is just ending or has lost its volumes.
func syncOut(ctx context.Context, link *workspace.Link) error {
	before, err := link.Stack().Containers(ctx)
	if err != nil {
		return err
	}
	if _, err = link.SyncOut(ctx); err != nil && link.Stack().HasStoppedSince(ctx, before) {
		link.Close()
		_, err = link.SyncOut(ctx)
	}
	if errors.Is(err, workspace.ErrNoData) { // the host has all that is left
		return nil
	}
	return err
}

// guardCleaning refuses before anything has landed. An agent that it ends still has its work landed.
func (l *landing) guardCleaning(ctx context.Context) error {
	if !l.options.Clean || l.options.DryRun {
		return nil
	}
	for _, b := range l.branches {
		if b.sandbox == nil {
			continue
		}
		err := l.Guard.Allow(ctx, activity.Disruption{
			Sandbox: b.sandbox.ID, Branch: b.name, Doing: "removing the sandbox after landing",
			NeedsForce: true, Force: l.options.Force, Yes: l.options.Yes,
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *landing) mentionLaterCommits(ctx context.Context) {
	for _, b := range l.branches {
		if now, _ := b.tree.Tip(ctx); now != b.tip && now != "" {
			l.Events.Warn("branch %q has moved since %s, which is what has landed; `docker sandbox land %s` lands the rest",
				b.name, b.tip.Short(), text.Quote(b.name))
		}
	}
}

// clean never forces: work that came after the landing keeps its sandbox.
func (l *landing) clean(ctx context.Context) (failures error) {
	if !l.options.Clean {
		return nil
	}
	for _, b := range slices.Backward(l.branches) { // a child goes before its parent
		err := l.Remover.Clean(ctx, b.name, teardown.Options{Worktree: true, Yes: true, Landed: b.tip})
		if _, isMissing := errors.AsType[*lookup.NotFoundError](err); isMissing {
			if b.tip != "" {
				l.Events.Say("Keeping branch %q, which has no sandbox.", b.name)
			}
		} else if err != nil {
			failures = errors.Join(failures, fmt.Errorf("branch %q has landed, but was not cleaned: %w", b.name, err))
		} else {
			l.Events.Say("Removed %s", b.name)
		}
	}
	return failures
}
