package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
)

// keepsBranch reports whether the branch is one that clean never deletes.
func (s *Sandbox) keepsBranch() bool {
	return slices.Contains([]string{"main", "master", "develop", s.Base}, s.Branch)
}

// removeWorktree deletes the worktree and the branch. Even when forced, it saves
// what it can of them first.
func (s *Sandbox) removeWorktree(ctx context.Context, force bool) error {
	if !s.ownsWorktree() {
		s.Events.Say("Keeping branch %q and %s, which docker sandbox did not make.", s.Branch, shortPath(s.Worktree()))
		return nil
	}
	worktree, err := s.openWorktree(ctx)
	if err != nil {
		return err
	}
	tip, err := s.Repo.Resolve(ctx, git.BranchRef(s.Branch))
	if err != nil {
		return err
	}
	if err := s.saveWorktree(ctx, worktree, tip); err != nil && (!force || ctx.Err() != nil) {
		return err
	} else if err != nil {
		s.Events.Warn("discarding the worktree's files, which could not be saved: %v", err)
	}
	return s.deleteWorktree(ctx, worktree, tip)
}

// deleteWorktree also deletes the branch, if that is still at tip.
func (s *Sandbox) deleteWorktree(ctx context.Context, worktree *git.Repo, tip git.ID) error {
	if err := s.emptyTrash(ctx); err != nil {
		return err
	}
	if worktree != nil {
		// A half-deleted worktree would look like uncommitted work to the next attempt.
		if err := os.Rename(worktree.Root, s.trash()); err != nil {
			return fmt.Errorf("remove the worktree; close the programs that use it: %w", err)
		}
	}
	if err := s.removeBranch(ctx, tip); err != nil {
		return err
	}
	if err := s.emptyTrash(ctx); err != nil {
		return err
	}
	unlock, err := s.lock(ctx, "") // another start may be about to use these folders
	if err != nil {
		return err
	}
	defer unlock()
	for dir := filepath.Dir(s.Worktree()); dir != s.Repo.Root && os.Remove(dir) == nil; {
		dir = filepath.Dir(dir)
	}
	return nil
}

func (s *Sandbox) saveWorktree(ctx context.Context, worktree *git.Repo, tip git.ID) error {
	candidates := []git.ID{tip}
	checkedOut, err := s.isCheckedOut(ctx, worktree)
	if checkedOut {
		var everything git.ID
		everything, err = gitsync.CommitSnapshot(ctx, worktree)
		candidates = slices.Compact(append(candidates, everything))
		if stash := worktree.Autostash(); stash != "" {
			err = errors.Join(err, s.SaveCommit(ctx, "stash", stash))
		}
	}
	for _, id := range candidates {
		if id == "" || s.Temporary && id == s.Origin { // a copy of the user's own checkout
			continue
		}
		if unique, err := s.uniqueCommits(ctx, id); err != nil {
			return err
		} else if unique == 0 {
			continue
		}
		if err := s.SaveCommit(ctx, "host", id); err != nil {
			return err
		}
	}
	return err
}

func (s *Sandbox) removeBranch(ctx context.Context, tip git.ID) error {
	unlock, err := s.lock(ctx, "")
	if err != nil {
		return err
	}
	defer unlock()
	if err := s.Repo.ForgetWorktree(s.Worktree()); err != nil {
		return err
	}
	worktrees, err := s.Repo.Worktrees(ctx)
	if err != nil {
		return err
	}
	now, err := s.Repo.Resolve(ctx, git.BranchRef(s.Branch))
	if err != nil {
		return err
	}
	if now != tip && now != "" || s.keepsBranch() || slices.ContainsFunc(worktrees, func(w git.Worktree) bool { return w.Branch == s.Branch }) {
		s.Events.Say("Keeping branch %q.", s.Branch)
		return nil
	}
	return s.Repo.DeleteBranch(ctx, s.Branch)
}

// emptyTrash has a container delete what a service that ran as root left behind.
func (s *Sandbox) emptyTrash(ctx context.Context) error {
	err := os.RemoveAll(s.trash())
	if !errors.Is(err, fs.ErrPermission) {
		return err
	}
	if s.Image == "" || s.Engine.Remote() {
		return fmt.Errorf("%s holds files of another user; delete it as root", s.trash())
	}
	e, err := s.Connect(ctx)
	if err != nil {
		return err
	}
	helper, err := e.StartHelper(ctx, s.Project, engine.Helper{Image: s.Image, User: "0:0", DisableSELinux: s.NoLabels, Mounts: []engine.Mount{{Source: s.trash(), Target: "/trash", Bind: true}}})
	if err != nil {
		return err
	}
	err = e.Exec(ctx, helper, engine.Process{Args: []string{"find", "/trash", "-mindepth", "1", "-delete"}, Stderr: s.Events})
	if err := errors.Join(err, e.Remove(ctx, helper)); err != nil {
		return fmt.Errorf("%s holds files of another user; delete it as root (%s)", s.trash(), err.Error())
	}
	return os.RemoveAll(s.trash())
}
