package gitsync

import (
	"context"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// Snapshot is all the work of one side. Equal states give equal snapshots.
type Snapshot struct {
	Head  git.ID `json:"head"`  // empty before the first commit
	Tree  git.ID `json:"tree"`  // Head's
	Index git.ID `json:"index"` // what is staged
	Work  git.ID `json:"work"`  // the files, untracked ones included and ignored ones not
	// Intent lists the paths added with `git add -N`, which a tree cannot hold.
	// Each ends with NUL.
	Intent string `json:"intent,omitempty"`
}

// scope is how much of a side a snapshot takes in. The values are words of session.sh.
type scope string

const (
	indexOnly       scope = "index" // Work is the same as Index
	withFiles       scope = "files"
	withHiddenEdits scope = "hidden"
)

// scope returns what a sync carries.
func (s *Syncer) scope() scope {
	if s.Layout.SharedWorktree {
		return indexOnly
	}
	return withFiles
}

// Dirty reports whether the snapshot holds uncommitted work.
func (s Snapshot) Dirty() bool { return s.Index != s.Tree || s.Work != s.Tree }

func (s Snapshot) committed() Snapshot {
	return Snapshot{Head: s.Head, Tree: s.Tree, Index: s.Tree, Work: s.Tree}
}

func (s Snapshot) objects() []git.ID { return []git.ID{s.Head, s.Tree, s.Index, s.Work} }

func cleanSnapshot(ctx context.Context, repo *git.Repo, head git.ID) (Snapshot, error) {
	trees, err := repo.Trees(ctx, head)
	if err != nil {
		return Snapshot{}, err
	}
	return Snapshot{Head: head, Tree: trees[0]}.committed(), nil
}

// uncommittedSubject marks the commits that hold uncommitted work.
const uncommittedSubject = "docker sandbox: uncommitted work"

// commit returns one commit that holds the whole snapshot. Uncommitted work has
// the shape of a stash, so `git stash apply --index` restores it.
func (s Snapshot) commit(ctx context.Context, repo *git.Repo) (git.ID, error) {
	if !s.Dirty() {
		return s.Head, nil
	}
	index, err := repo.CommitTree(ctx, s.Index, "docker sandbox: staged work", s.Head)
	if err != nil {
		return "", err
	}
	return repo.CommitTree(ctx, s.Work, uncommittedSubject, s.Head, index)
}

// survivesIn reports whether replacing s with next would lose nothing.
func (s Snapshot) survivesIn(ctx context.Context, repo *git.Repo, next Snapshot) (bool, error) {
	for _, tree := range []git.ID{s.Index, s.Work} {
		if tree != s.Tree && tree != next.Index && tree != next.Work {
			return false, nil
		}
	}
	return repo.IsAncestor(ctx, s.Head, next.Head)
}

func nulTerminated(paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	return strings.Join(paths, "\x00") + "\x00"
}
