package checkpoint

import (
	"context"
	"fmt"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// The functions of this file are steps of a start from another sandbox's checkpoint. The start holds the new one's lock.

// Origin returns the checkpoint that a sandbox begins with, and the sandbox that has it.
func (k *Keeper) Origin(ctx context.Context, sandbox state.Record) (owner state.Record, _ Checkpoint, _ error) {
	all := k.States.Stored(ctx)
	if at := slices.IndexFunc(all, func(other state.Record) bool { return other.ID == sandbox.Origin.Sandbox }); at >= 0 {
		index, err := readIndex(all[at], event.Reporter{})
		if c, found := index.numbered(sandbox.Origin.Checkpoint); found || err != nil {
			return all[at], c, err
		}
	}
	return owner, Checkpoint{}, fmt.Errorf("checkpoint %s went before sandbox %q had all of it; "+
		"remove the sandbox with `docker sandbox clean --worktree %s`",
		sandbox.Origin.Flag, sandbox.Branch, text.Quote(sandbox.Branch))
}

func noteOrigin(ctx context.Context, link *workspace.Link, change func(*state.Origin)) error {
	origin := *link.Record().Origin
	change(&origin)
	return link.UpdateRecord(ctx, func(record *state.Record) { record.Origin = &origin })
}

// FillWorktree gives a new worktree the uncommitted work and the included files, if that is due.
func (k *Keeper) FillWorktree(ctx context.Context, link *workspace.Link, worktree *git.Repo) error {
	sandbox := link.Record()
	if sandbox.Origin == nil || !sandbox.Origin.WorktreeDue {
		return nil
	}
	owner, c, err := k.Origin(ctx, sandbox)
	if err != nil {
		return err
	}
	if err := gitsync.PutUncommitted(ctx, worktree, link.Tree().Archive(), sandbox.Branch, c.Code.Sandbox); err != nil {
		return err
	}
	if err := c.Included.restore(ctx, owner, sandbox, gitsync.WorktreeFiles(worktree.Root)); err != nil {
		return err
	}
	return noteOrigin(ctx, link, func(origin *state.Origin) { origin.WorktreeDue = false })
}

// FillWorkspace brings those to a workspace that has got the commits, if that is due.
func (k *Keeper) FillWorkspace(ctx context.Context, link *workspace.Link) error {
	sandbox := link.Record()
	if sandbox.Origin == nil || !sandbox.Origin.WorkspaceDue {
		return nil
	}
	owner, c, err := k.Origin(ctx, sandbox)
	if err != nil {
		return err
	}
	if err := link.TakeHostWork(ctx); err != nil {
		return err
	}
	err = link.Look(ctx, func(view gitsync.View) error { return c.Included.restore(ctx, owner, sandbox, view.IgnoredFiles()) })
	if err != nil {
		return err
	}
	return noteOrigin(ctx, link, func(origin *state.Origin) { origin.WorkspaceDue = false })
}

// FillData is for between the creation of the containers and their first start.
func (k *Keeper) FillData(ctx context.Context, link *workspace.Link) error {
	t, err := k.begin(ctx, link)
	if err != nil {
		return err
	}
	owner, _, err := k.Origin(ctx, link.Record())
	if err != nil {
		return err
	}
	unlock, err := k.States.LockSandbox(ctx, owner.Branch) // so that the checkpoint stays
	if err != nil {
		return err
	}
	defer unlock()
	owner, c, err := k.Origin(ctx, link.Record())
	if err != nil {
		return err
	}
	filled, err := t.restoreData(ctx, owner, c)
	if err != nil {
		return t.withAdvice(err)
	}
	if len(filled) > 0 {
		t.events.Say("Copied from checkpoint %q of %s: %s", c.Name, owner.Branch, text.List(namesOf(filled)))
	}
	return link.UpdateRecord(ctx, func(record *state.Record) {
		record.DataDue, record.PostCreateDue = false, c.PostCreateDue || len(filled) == 0
	})
}
