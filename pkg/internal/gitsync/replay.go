package gitsync

import (
	"context"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// mergeHeads returns the commit that both sides continue from. The sandbox's
// new commits go on the host's tip, or the other way round if the sandbox
// rewrote history. resolve always sees the host's entry as ours.
func (r *round) mergeHeads(ctx context.Context, base, host, sandbox git.ID, resolve resolver) (_ git.ID, err error) {
	if sandbox == base || sandbox == host {
		return host, nil
	}
	if host == base {
		return sandbox, nil
	}
	var holds [4]bool
	for i, pair := range [][2]git.ID{{base, sandbox}, {base, host}, {sandbox, host}, {host, sandbox}} {
		if holds[i], err = r.Repo.IsAncestor(ctx, pair[0], pair[1]); err != nil {
			return "", err
		}
	}
	sandboxGrew, hostGrew, hostHasSandbox, sandboxHasHost := holds[0], holds[1], holds[2], holds[3]
	switch {
	case hostHasSandbox && (sandboxGrew || !hostGrew):
		return host, nil
	case sandboxHasHost && (hostGrew || !sandboxGrew):
		return sandbox, nil
	case sandboxGrew && hostGrew:
		// Both may have taken in the same commits since, from the base branch.
		if base, err = r.Repo.MergeBase(ctx, host, sandbox); err != nil {
			return "", err
		}
	}
	reversed := func(path string, ours, theirs git.Entry) (git.Entry, bool, error) { return resolve(path, theirs, ours) }
	// The base branch's commits are copied only if there is no other way.
	for _, fixed := range [][]git.ID{r.branchTips(r.state.Mirrored), nil} {
		if sandboxGrew {
			if tip, err := replay(ctx, r.Repo, base, sandbox, host, fixed, resolve); tip != "" || err != nil {
				return tip, err
			}
		}
		if hostGrew {
			if tip, err := replay(ctx, r.Repo, base, host, sandbox, fixed, reversed); tip != "" || err != nil {
				return tip, err
			}
		}
	}
	return "", &ConflictError{Rewritten: true}
}

// replay copies the commits from base to tip on top of onto, and returns the new
// tip. Merges stay merges. A commit whose changes onto has already is dropped.
// The history of fixed is not copied; if tip has no other history, the result is empty.
func replay(ctx context.Context, repo *git.Repo, base, tip, onto git.ID, fixed []git.ID, resolve resolver) (git.ID, error) {
	args := []string{"rev-list", "--reverse", "--topo-order", "--parents", string(tip)}
	for _, id := range withoutEmpty(append(fixed, base)) {
		args = append(args, "^"+string(id))
	}
	lines, err := repo.Store(ctx, args...).Lines()
	if err != nil {
		return "", err
	}
	copies := map[git.ID]git.ID{base: onto}
	for _, line := range lines {
		var ids []git.ID
		for field := range strings.FieldsSeq(line) {
			ids = append(ids, git.ID(field))
		}
		commit, parents := ids[0], ids[1:]
		if len(parents) == 0 {
			parents = []git.ID{""}
		}
		copied := slices.IndexFunc(parents, func(parent git.ID) bool { return copies[parent] != "" })
		if copied < 0 {
			continue
		}
		anchor := parents[copied]
		trees, err := repo.Trees(ctx, anchor, copies[anchor], commit)
		if err != nil {
			return "", err
		}
		tree, err := mergeTrees(ctx, repo, trees[0], trees[1], trees[2], resolve)
		if err != nil {
			return "", err
		}
		if len(parents) == 1 && tree == trees[1] && trees[2] != trees[0] {
			copies[commit] = copies[anchor]
			continue
		}
		for i, parent := range parents {
			if copies[parent] != "" {
				parents[i] = copies[parent]
			}
		}
		if copies[commit], err = copyCommit(ctx, repo, commit, tree, parents, nil); err != nil {
			return "", err
		}
	}
	return copies[tip], nil
}

// copyCommit writes commit again with another tree and parents. Its author,
// dates and message stay, and its signature, which would no longer hold, goes.
func copyCommit(ctx context.Context, repo *git.Repo, commit, tree git.ID, parents []git.ID, editMessage func(string) string) (git.ID, error) {
	raw, err := repo.Store(ctx, "cat-file", "commit", string(commit)).Output()
	if err != nil {
		return "", err
	}
	headers, message, _ := strings.Cut(raw, "\n\n")
	object := "tree " + string(tree) + "\n"
	for i, parent := range parents {
		if parent != "" && !slices.Contains(parents[:i], parent) {
			object += "parent " + string(parent) + "\n"
		}
	}
	for header := range strings.SplitSeq(headers, "\n") {
		if name, _, _ := strings.Cut(header, " "); name == "author" || name == "committer" || name == "encoding" {
			object += header + "\n"
		}
	}
	if editMessage != nil {
		message = editMessage(message)
	}
	return repo.WriteCommit(ctx, object+"\n"+message)
}
