package worktree

import (
	"context"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

// Progress is how a branch stands to its base.
type Progress struct {
	Ahead, Behind int
	Uncommitted   bool
	// Paths are the files that it has changed since it left the base, committed or not, sorted.
	Paths []string
}

// Unsynced is how a sandbox's own repository stands to its copy of the base.
type Unsynced struct {
	Head, Fork  git.ID
	Ahead       int
	Uncommitted bool
	Paths       []string
}

// Progress compares a sandbox's branch and worktree with its base, and changes nothing. inside may be nil.
func (h *Host) Progress(ctx context.Context, sandbox state.Record, inside *Unsynced) (p Progress, _ error) {
	bases, err := h.baseTips(ctx, sandbox.Base, sandbox.Branch)
	if err != nil {
		return p, err
	}
	tip, err := h.Repo.Resolve(ctx, git.BranchRef(sandbox.Branch))
	if err != nil {
		return p, err
	}
	if p.Paths, err = h.uncommittedPaths(ctx, sandbox); err != nil {
		return p, err
	}
	p.Uncommitted = len(p.Paths) > 0
	held := []git.ID{tip} // commits whose history the branch has
	if tip != "" && len(bases) > 0 {
		known := bases
		if fork := ancestryIn(h.Repo.Config, sandbox.Branch).fork; h.hasCommit(ctx, fork) {
			known = append(slices.Clone(bases), fork)
		}
		if p.Ahead, err = h.countBetween(ctx, known, held); err != nil {
			return p, err
		}
		committed, err := h.committedPaths(ctx, tip, known)
		if err != nil {
			return p, err
		}
		p.Paths = append(p.Paths, committed...)
	}
	if inside != nil {
		if !h.isInHistory(ctx, inside.Head, tip) {
			p.Ahead, p.Paths = max(p.Ahead, inside.Ahead), append(p.Paths, inside.Paths...)
			// Shared files differ from the host's commit by the new commits too.
			p.Uncommitted = inside.Uncommitted || p.Uncommitted && sandbox.Mode == config.Copy
			if h.hasCommit(ctx, inside.Fork) {
				held = append(held, inside.Fork)
			}
		} else if inside.Uncommitted && sandbox.Mode == config.Copy {
			p.Uncommitted, p.Paths = true, append(p.Paths, inside.Paths...)
		}
	}
	p.Paths = slices.Compact(slices.Sorted(slices.Values(p.Paths)))
	if tip != "" && len(bases) > 0 {
		p.Behind, err = h.countBetween(ctx, held, bases)
	}
	return p, err
}

func (h *Host) uncommittedPaths(ctx context.Context, sandbox state.Record) ([]string, error) {
	checkout, err := h.Repo.At(ctx, sandbox.Worktree())
	if err != nil || !checkout.CheckedOut() {
		return nil, ctx.Err() // a worktree that is gone holds no work
	}
	status, err := checkout.Status(ctx)
	return status.Paths(), err
}

func (h *Host) committedPaths(ctx context.Context, tip git.ID, bases []git.ID) (paths []string, _ error) {
	fork, err := h.Repo.MergeBase(ctx, tip, bases...)
	if err != nil || fork == "" {
		return nil, err
	}
	changes, err := h.Repo.Changes(ctx, fork, tip)
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	return paths, err
}

// countBetween counts the commits that any of later has, and none of earlier.
func (h *Host) countBetween(ctx context.Context, earlier, later []git.ID) (int, error) {
	var args []string
	for _, id := range later {
		args = append(args, string(id))
	}
	for _, id := range earlier {
		args = append(args, "^"+string(id))
	}
	return h.Repo.Count(ctx, args...)
}

func (h *Host) hasCommit(ctx context.Context, id git.ID) bool {
	if !id.Valid() {
		return false
	}
	present, _ := h.Repo.Present(ctx, []git.ID{id})
	return present[id] == "commit"
}

func (h *Host) isInHistory(ctx context.Context, commit, tip git.ID) bool {
	if commit == tip || !h.hasCommit(ctx, commit) {
		return commit == tip
	}
	holds, _ := h.Repo.IsAncestor(ctx, commit, tip)
	return holds
}
