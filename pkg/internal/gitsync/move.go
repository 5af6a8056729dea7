package gitsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// side is the host or the sandbox. Each move needs the snapshot that came before it.
type side interface {
	name() string
	inspect(ctx context.Context) error
	seen() *position
	obstacle() string
	snapshot(ctx context.Context, scope scope) (Snapshot, error)
	hiddenFiles(ctx context.Context) ([]string, error)
	// check takes no lock, and finds most reasons for apply to fail before anything is saved.
	check(ctx context.Context, from, to Snapshot) error
	// apply takes git's locks on the index, HEAD and the branch, and fails with errMoved
	// unless all three are as they were seen. It then moves files, index and branch, in that order.
	apply(ctx context.Context, from, to Snapshot, linger time.Duration) error
}

// position is where a side's HEAD and refs stand, and how its last snapshot went.
type position struct {
	head      string // a ref name, unless detached
	operation string
	refs      map[string]git.ID

	unmerged bool
	locked   bool          // another git held the index's lock
	readTime time.Duration // that git took to compare the index with the files
}

func (p *position) seen() *position { return p }

// obstacle says why the side cannot take part in a sync of branch, or is "".
func (p *position) obstacle(who, branch string) string {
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
	if err := s.check(ctx, from, to); errors.Is(err, errFilesMoved) {
		return r.explainBlockedFiles(ctx, s, to, err)
	} else if err != nil {
		return err
	}
	atRisk := from
	if r.Layout.SharedWorktree && to.Dirty() {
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
	before := r.state
	r.state.Pending = &move{Side: s.name(), From: from, To: to, Base: base}
	if s == side(r.sandbox) {
		r.state.Next, r.state.Arrived = nil, r.state.Arrived || r.bringsCode(from, to)
	}
	if err := r.record(); err != nil {
		return err
	}
	err := s.apply(ctx, from, to, lingerTime(from, to, r.Layout.SharedWorktree, s.seen().readTime))
	if errors.Is(err, errMoved) { // nothing was touched, so there is nothing to finish
		r.state = before
		return cmp.Or(r.record(), err)
	} else if err != nil {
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

// bringsCode reports whether a move of the sandbox changes its code, and not only its history.
func (r *round) bringsCode(from, to Snapshot) bool {
	if r.Layout.SharedWorktree {
		return from.Tree != to.Tree
	}
	return from.Work != to.Work
}

// resume finishes a move that was cut short. What was staged since then stays, and
// so do edits, except in the files that the move was writing; those are saved.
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
	now, err := s.snapshot(ctx, r.scope())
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
	} else if !r.Layout.SharedWorktree {
		if to.Work, err = overlay(ctx, r.Repo, now.Work, from.Work, to.Work); err != nil {
			return err
		}
	}
	if now.Index != from.Index && now.Index != to.Index {
		if to.Index, err = overlay(ctx, r.Repo, to.Index, from.Index, now.Index); err != nil {
			return err
		}
	}
	if r.Layout.SharedWorktree {
		to.Work = to.Index
	}
	if s == side(r.host) {
		r.host.removeAbandonedRefLocks()
	}
	return r.move(ctx, s, now, to, pending.Base)
}

// resumeNext makes the sandbox's move of a sync-out that was cut short after the
// host's. If the sandbox has changed since, the next sync-out merges that.
func (r *round) resumeNext(ctx context.Context) error {
	next := r.state.Next
	if next == nil || r.state.Pending != nil {
		return nil
	}
	now, err := r.sandbox.snapshot(ctx, withFiles)
	if err != nil {
		return err
	}
	if now == next.From && now == r.state.Base && r.sandbox.obstacle() == "" {
		return r.move(ctx, r.sandbox, now, next.To, next.To)
	}
	r.state.Next = nil
	return r.record()
}
