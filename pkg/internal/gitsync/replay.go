package gitsync

import (
	"context"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// replay copies the commits from base to tip on top of onto, and returns the new
// tip. Merges stay merges. A commit whose changes onto has already is dropped.
func replay(ctx context.Context, repo *git.Repo, base, tip, onto git.ID, resolve resolver) (git.ID, error) {
	args := []string{"rev-list", "--reverse", "--topo-order", "--parents", string(tip)}
	if base != "" {
		args = append(args, "--ancestry-path", "^"+string(base))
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
		anchor := parents[slices.IndexFunc(parents, func(parent git.ID) bool { return copies[parent] != "" })]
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
