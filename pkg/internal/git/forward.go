package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ErrBranchMoved means that a branch is no longer where it was seen.
var ErrBranchMoved = errors.New("the branch has moved")

// CheckoutOf returns the worktree that is on a branch, or nil. It fails while the branch is in a merge or a rebase.
func (r *Repo) CheckoutOf(ctx context.Context, branch string) (*Repo, error) {
	gitDirs := r.adminDirs()
	gitDirs[r.Root] = r.GitDir
	for folder, gitDir := range gitDirs {
		for _, file := range []string{"rebase-merge/head-name", "rebase-apply/head-name"} {
			if name, _ := os.ReadFile(filepath.Join(gitDir, file)); strings.TrimSpace(string(name)) == BranchRef(branch) {
				return nil, fmt.Errorf("%q is in the middle of a rebase in %s; finish or abort that first", branch, folder)
			}
		}
	}
	worktrees, err := r.Worktrees(ctx)
	at := slices.IndexFunc(worktrees, func(w Worktree) bool { return w.Branch == branch })
	if err != nil || at < 0 {
		return nil, err
	}
	checkout, err := r.At(ctx, worktrees[at].Path)
	if errors.Is(err, ErrNoWorktree) {
		return nil, fmt.Errorf("%q is checked out at %s, which is gone; "+
			"run `git worktree repair` if it has moved, or else `git worktree prune`", branch, worktrees[at].Path)
	} else if err != nil {
		return nil, err
	}
	operation, err := checkout.Operation(ctx)
	if operation != "" {
		err = fmt.Errorf("%q is in the middle of a %s in %s; finish or abort that first", branch, operation, checkout.Root)
	}
	return checkout, err
}

// InTheWay returns the worktree's uncommitted and ignored files that moving it between two commits would overwrite.
func (r *Repo) InTheWay(ctx context.Context, from, to ID) (paths []string, _ error) {
	changes, err := r.Changes(ctx, from, to)
	if err != nil {
		return nil, err
	}
	status, err := r.Status(ctx)
	edited := status.Paths()
	for _, change := range changes {
		_, isEdited := slices.BinarySearch(edited, change.Path)
		if !isEdited && change.From == (Entry{}) {
			info, err := os.Lstat(filepath.Join(r.Root, filepath.FromSlash(change.Path)))
			isEdited = err == nil && !info.IsDir() && !r.Config.Bool("core.ignorecase")
		}
		if isEdited && change.To.Mode != GitlinkMode {
			paths = append(paths, change.Path)
		}
	}
	return paths, err
}

// FastForward moves a branch from one commit up to a later one, and with it checkout, which may be nil.
// Uncommitted edits stay, and git refuses to overwrite one. Once git has begun, it finishes even if we are killed.
func (r *Repo) FastForward(ctx context.Context, checkout *Repo, branch string, from, to ID, reason string) error {
	hasMoved := func() bool {
		tip, err := r.Resolve(ctx, BranchRef(branch))
		return err == nil && tip != from || checkout != nil && r.QuickHeads()[checkout.Root] != branch
	}
	if hasMoved() {
		return ErrBranchMoved
	}
	unstoppable := context.WithoutCancel(ctx)
	cmd := r.Store(unstoppable, "update-ref", "--create-reflog", "-m", reason, BranchRef(branch), string(to), string(from))
	if checkout != nil {
		cmd = checkout.Git(unstoppable, "merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash",
			"--no-overwrite-ignore", string(to)).Env("GIT_REFLOG_ACTION=" + reason)
		outliveGroup(cmd.cmd)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	err := cmd.Run()
	if err != nil && hasMoved() {
		return ErrBranchMoved
	}
	return err
}
