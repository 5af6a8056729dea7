package gitsync

import (
	"context"
	"fmt"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// side is the host or the sandbox. A move goes files, index, branch, in that
// order, and each step needs the snapshot that came before it.
type side interface {
	name() string
	obstacle() string
	snapshot(ctx context.Context, files bool) (Snapshot, error)
	check(ctx context.Context, from, to Snapshot) error
	moveFiles(ctx context.Context, from, to Snapshot) error
	moveHead(ctx context.Context, from, to Snapshot) error
	unlock(ctx context.Context) error
}

// position is where a side's HEAD and refs stand.
type position struct {
	head      string // a ref name, unless detached
	operation string
	unmerged  bool
	refs      map[string]git.ID
}

// obstacle says why the side cannot take part in a sync of branch, or is "".
func (p position) obstacle(who, branch string) string {
	other, attached := strings.CutPrefix(p.head, git.BranchRef(""))
	switch {
	case p.operation != "":
		return fmt.Sprintf("%s is in the middle of a %s", who, p.operation)
	case p.unmerged:
		return who + " has unresolved conflicts"
	case !attached:
		return who + " has a detached HEAD"
	case other != branch:
		return fmt.Sprintf("%s is on branch %q", who, other)
	}
	return ""
}

// move is a change to one side. It is recorded first, so that the next sync can
// finish it after a kill.
type move struct {
	Side string   `json:"side"`
	From Snapshot `json:"from"`
	To   Snapshot `json:"to"`
	Base Snapshot `json:"base"` // the state's Base once the move is done
}

// move takes a side from its last snapshot to another, saving what that would lose.
func (r *round) move(ctx context.Context, s side, from, to, base Snapshot) error {
	if err := s.check(ctx, from, to); err != nil {
		return err
	}
	atRisk := from
	if r.Layout.Shared && to.Dirty() {
		atRisk = from.committed() // its staged changes were carried over
	}
	if safe, err := atRisk.survivesIn(ctx, r.Repo, to); err != nil {
		return err
	} else if !safe {
		if _, err := r.save(ctx, s.name(), from); err != nil {
			return err
		}
	}
	if err := r.pin(ctx, from, to, base); err != nil {
		return err
	}
	r.state.Pending = &move{Side: s.name(), From: from, To: to, Base: base}
	if s == side(r.sandbox) {
		r.state.Next = nil
	}
	if err := r.record(); err != nil {
		return err
	}
	if !r.Layout.Shared && from.Work != to.Work {
		if err := s.moveFiles(ctx, from, to); err != nil {
			return err
		}
	}
	if err := s.moveHead(ctx, from, to); err != nil {
		return err
	}
	if s == side(r.host) {
		r.result.HostChanged = true
	} else {
		r.result.SandboxChanged = true
	}
	r.state.Pending, r.state.Base, r.result.Sandbox = nil, base, base
	return r.record()
}

// resume finishes a move that was cut short. Edits made since then stay, except
// in the files that the move was writing; those are saved.
func (r *round) resume(ctx context.Context) error {
	pending := r.state.Pending
	if pending == nil {
		return nil
	}
	var s side = r.sandbox
	if pending.Side == r.host.name() {
		if s = r.host; s.obstacle() != "" {
			return nil
		}
	}
	now, err := s.snapshot(ctx, !r.Layout.Shared)
	if err != nil {
		return err
	}
	from, to := pending.From, pending.To
	if now.Head != from.Head {
		// The branch has moved, by the last step or by someone's later work.
		done, err := r.Repo.IsAncestor(ctx, to.Head, now.Head)
		if err != nil {
			return err
		}
		if r.state.Pending = nil; done {
			r.state.Base = pending.Base
		}
		return r.record()
	}
	if filesDone := now.Index == to.Index && to.Index != from.Index; filesDone {
		to.Work = now.Work
	} else if !r.Layout.Shared {
		if to.Work, err = overlay(ctx, r.Repo, now.Work, from.Work, to.Work); err != nil {
			return err
		}
	}
	if err := s.unlock(ctx); err != nil {
		return err
	}
	return r.move(ctx, s, now, to, pending.Base)
}

// resumeNext makes the sandbox's move of a sync-out that was cut short after the
// host's. If the sandbox has worked on since, the next sync-out merges that.
func (r *round) resumeNext(ctx context.Context) error {
	next := r.state.Next
	if next == nil || r.state.Pending != nil {
		return nil
	}
	now, err := r.sandbox.snapshot(ctx, true)
	if err != nil {
		return err
	}
	if now == next.From && now == r.state.Base && r.sandbox.obstacle() == "" {
		return r.move(ctx, r.sandbox, now, next.To, next.To)
	}
	r.state.Next = nil
	return r.record()
}
