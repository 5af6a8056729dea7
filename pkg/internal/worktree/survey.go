package worktree

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

// PlainlyUnfinished returns the ids of sandboxes that have their branch and worktree, and for which OwnCommitsMerged would
// say no. It runs a few git commands for all of them together, and leaves out any that takes a closer look.
func (h *Host) PlainlyUnfinished(ctx context.Context, sandboxes []state.Record) (map[string]bool, error) {
	unfinished := map[string]bool{}
	if len(sandboxes) == 0 {
		return unfinished, nil
	}
	patterns := []string{"refs/heads"}
	for _, sandbox := range sandboxes {
		patterns = append(patterns, h.Repo.RemoteRefs(sandbox.Base)...)
	}
	refs, err := h.Repo.Refs(ctx, slices.Compact(slices.Sorted(slices.Values(patterns)))...)
	if err != nil {
		return nil, err
	}
	heads, byBase := h.Repo.QuickHeads(), map[git.ID][]surveyed{}
	var branches []string
	for _, sandbox := range sandboxes {
		tree, tip := h.Tree(state.Unstored(sandbox)), refs[git.BranchRef(sandbox.Branch)]
		if tip == "" || !isPresent(sandbox, heads) || tree.HasOwnBase() {
			continue
		}
		if tree.isLongLived() {
			unfinished[sandbox.ID] = true
			continue
		}
		for _, name := range append(h.Repo.RemoteRefs(sandbox.Base), git.BranchRef(sandbox.Base)) {
			if base := refs[name]; base != "" {
				byBase[base], unfinished[sandbox.ID] = append(byBase[base], surveyed{sandbox: sandbox, tip: tip}), true
			}
		}
		if tip == sandbox.StartCommit {
			branches = append(branches, sandbox.Branch)
		}
	}
	committed, err := h.Repo.CommittedOn(ctx, branches)
	if err != nil {
		return nil, err
	}
	for base, group := range byBase {
		group = slices.DeleteFunc(group, func(s surveyed) bool { return s.tip == s.sandbox.StartCommit && !committed[s.sandbox.Branch] })
		doubtful, err := h.perhapsMerged(ctx, base, group)
		if err != nil {
			return nil, err
		}
		for _, s := range doubtful {
			delete(unfinished, s.sandbox.ID)
		}
	}
	return unfinished, nil
}

type surveyed struct {
	sandbox state.Record
	tip     git.ID
}

// isPresent reports whether the sandbox's worktree is where it was, and on its branch.
func isPresent(sandbox state.Record, heads map[string]string) bool {
	link, err := os.Lstat(filepath.Join(sandbox.Worktree(), ".git"))
	return err == nil && heads[sandbox.Worktree()] == sandbox.Branch && (link.Mode().IsRegular() || sandbox.InMainCheckout())
}

// perhapsMerged leaves out the branches that have commits of their own, in none of whose files the base has changed.
func (h *Host) perhapsMerged(ctx context.Context, base git.ID, group []surveyed) ([]surveyed, error) {
	if len(group) == 0 {
		return nil, nil
	}
	var tips []git.ID
	for _, s := range group {
		tips = append(tips, s.tip)
	}
	forks, err := h.Repo.Forks(ctx, base, tips)
	if err != nil {
		return nil, err
	}
	spans := map[git.Span]bool{}
	for _, tip := range tips {
		for _, fork := range forks[tip] {
			spans[git.Span{From: fork, To: tip}], spans[git.Span{From: fork, To: base}] = true, true
		}
	}
	changed, err := h.Repo.ChangedPaths(ctx, slices.Collect(maps.Keys(spans)))
	return slices.DeleteFunc(group, func(s surveyed) bool {
		// A branch that has merged the base has several forks, and all but the newest share files.
		return slices.ContainsFunc(forks[s.tip], func(fork git.ID) bool {
			inBase := changed[git.Span{From: fork, To: base}]
			return !slices.ContainsFunc(changed[git.Span{From: fork, To: s.tip}], func(path string) bool { return slices.Contains(inBase, path) })
		})
	}), err
}
