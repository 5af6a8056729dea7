package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Status is how a worktree differs from its HEAD. Paths use forward slashes.
type Status struct {
	Head     ID
	Staged   []string
	Unstaged []string // edited or untracked
	Modules  []string // those of Unstaged that are a submodule at another commit
	Deleted  []string // gone from the disk, but not from the index
	Intent   []string // added with `git add -N`
	Unmerged []string
	Nested   []string // untracked folders that hold a repository of their own
}

// Paths lists all that differs from HEAD.
func (s Status) Paths() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Staged, s.Unstaged, s.Deleted, s.Unmerged, s.Nested))))
}

// Clean reports whether the worktree holds nothing but its HEAD.
func (s Status) Clean() bool { return len(s.Paths()) == 0 }

// Status reads the worktree without taking a lock or entering a nested
// repository, whose own configuration could start programs.
func (r *Repo) Status(ctx context.Context) (Status, error) { return r.status(ctx) }

// StatusRefreshing is Status by a private copy of the index, which it also refreshes.
func (r *Repo) StatusRefreshing(ctx context.Context, index string) (Status, error) {
	return r.status(ctx, "GIT_INDEX_FILE="+index, "GIT_OPTIONAL_LOCKS=1")
}

func (r *Repo) status(ctx context.Context, env ...string) (Status, error) {
	records, err := r.Git(ctx, "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames",
		"--untracked-files=all", "--ignore-submodules=dirty").Env(env...).Records()
	var status Status
	for _, record := range records {
		switch kind, rest, _ := strings.Cut(record, " "); kind {
		case "#":
			if id, ok := strings.CutPrefix(rest, "branch.oid "); ok && ID(id).Valid() {
				status.Head = ID(id)
			}
		case "?":
			if folder, nested := strings.CutSuffix(rest, "/"); nested {
				status.Nested = append(status.Nested, folder)
			} else {
				status.Unstaged = append(status.Unstaged, rest)
			}
		case "u":
			status.Unmerged = append(status.Unmerged, strings.SplitN(rest, " ", 10)[9])
		case "1":
			path := strings.SplitN(rest, " ", 8)[7]
			if rest[0] != '.' {
				status.Staged = append(status.Staged, path)
			}
			if rest[1] == 'D' {
				status.Deleted = append(status.Deleted, path)
			} else if rest[1] != '.' {
				status.Unstaged = append(status.Unstaged, path)
			}
			if strings.HasPrefix(rest[1:], "M S") {
				status.Modules = append(status.Modules, path)
			}
			if rest[1] == 'A' {
				status.Intent = append(status.Intent, path)
			}
		}
	}
	return status, err
}

// Operation names the merge, rebase or the like that is under way, or is "".
func (r *Repo) Operation(ctx context.Context) (string, error) {
	for _, marker := range [][2]string{{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"}} {
		if exists(filepath.Join(r.GitDir, marker[0])) {
			return marker[1], nil
		}
	}
	for _, marker := range [][2]string{{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}} {
		if id, err := r.rootRef(ctx, marker[0]); err != nil {
			return "", err
		} else if id != "" {
			return marker[1], nil
		}
	}
	return "", nil
}

// Autostash returns the work that a rebase or merge under way has set aside, or the empty ID.
func (r *Repo) Autostash(ctx context.Context) (ID, error) {
	for _, file := range []string{"rebase-merge/autostash", "rebase-apply/autostash"} {
		if id := r.idInFile(file); id != "" {
			return id, nil
		}
	}
	return r.rootRef(ctx, "MERGE_AUTOSTASH")
}

// rootRef returns the value of a ref that lies beside HEAD, or the empty ID. It starts git only for a reftable.
func (r *Repo) rootRef(ctx context.Context, name string) (ID, error) {
	if !r.hasReftable() {
		return r.idInFile(name), nil
	}
	// Unlike rev-parse, this does not take a branch or a tag of that name.
	if found, err := r.Git(ctx, "show-ref", "--verify", "--quiet", name).Test(); !found {
		return "", err
	}
	return r.Resolve(ctx, name)
}

func (r *Repo) idInFile(name string) ID {
	content, _ := os.ReadFile(filepath.Join(r.GitDir, name))
	if id := ID(strings.TrimSpace(string(content))); id.Valid() {
		return id
	}
	return ""
}

// Tracks reports whether path is in the worktree's index.
func (r *Repo) Tracks(ctx context.Context, path string) (bool, error) {
	out, err := r.Git(ctx, "ls-files", "--", ":(literal)"+path).Output()
	return out != "", err
}
