package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

func (s *Sandbox) defaultWorktree() string {
	return filepath.Join(s.Repo.Root, git.WorktreesDir, filepath.FromSlash(s.folderName()))
}

// ownsWorktree reports whether the worktree is ours to delete.
func (s *Sandbox) ownsWorktree() bool { return s.Worktree() == s.defaultWorktree() }

// openWorktree returns the sandbox's worktree, or nil if it is gone.
func (s *Sandbox) openWorktree(ctx context.Context) (*git.Repo, error) {
	worktree, err := s.Repo.At(ctx, s.Worktree())
	if errors.Is(err, git.ErrNoWorktree) && s.Repository != "" && s.Repository != s.Repo.CommonDir {
		if s.Repo.RepairWorktree(ctx, s.Worktree()) == nil {
			worktree, err = s.Repo.At(ctx, s.Worktree())
		}
	}
	if errors.Is(err, git.ErrNoWorktree) {
		return nil, nil
	}
	return worktree, err
}

// locateWorktree points the sandbox at the worktree that it will use, and
// reports whether that exists. It changes nothing on disk.
func (s *Sandbox) locateWorktree(ctx context.Context, isNew bool) (exists bool, err error) {
	if !isNew {
		// It may be detached for a rebase, or on another branch; sync pauses then.
		if worktree, err := s.openWorktree(ctx); worktree != nil || err != nil {
			return true, err
		}
	}
	unlock, err := s.lock(ctx, "") // git fails on a worktree that is half registered
	if err != nil {
		return false, err
	}
	worktrees, err := s.Repo.Worktrees(ctx)
	if unlock(); err != nil {
		return false, err
	}
	s.setWorktree(s.Repo.Root, s.defaultWorktree())
	if n := slices.IndexFunc(worktrees, func(w git.Worktree) bool { return w.Branch == s.Branch }); n >= 0 {
		s.setWorktree(s.Repo.Root, worktrees[n].Path)
		if worktree, err := s.openWorktree(ctx); worktree != nil || err != nil {
			return true, err
		}
		if !s.ownsWorktree() {
			return false, fmt.Errorf("branch %q is checked out at %s, which is gone; run `git worktree repair` if it has moved, or else `git worktree prune`", s.Branch, s.Worktree())
		}
	}
	return false, s.checkFolderIsFree()
}

func (s *Sandbox) checkFolderIsFree() error {
	path := s.defaultWorktree()
	if entries, err := os.ReadDir(path); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s exists and is not the worktree of branch %q; move it away, then start again", shortPath(path), s.Branch)
	}
	for ; path != s.Repo.Root; path = filepath.Dir(path) {
		info, err := os.Lstat(path)
		if _, noRepository := os.Lstat(filepath.Join(path, ".git")); err == nil && (!info.IsDir() || noRepository == nil) {
			return fmt.Errorf("the worktree of %q would lie inside %s, which is a link or another worktree; move that away, or choose another branch name", s.Branch, shortPath(path))
		}
	}
	return nil
}

// addWorktree carries out plan and registers the worktree, without its files.
func (s *Sandbox) addWorktree(ctx context.Context, plan branchPlan) error {
	unlock, err := s.lock(ctx, "")
	if err != nil {
		return err
	}
	defer unlock()
	if err := s.Repo.Exclude("/"+git.WorktreesDir+"/", names.PortFile); err != nil {
		return err
	}
	if err := s.applyBranch(ctx, plan); err != nil {
		return err
	}
	if err := s.Repo.ForgetWorktree(s.Worktree()); err != nil {
		return err
	}
	return s.Repo.AddWorktree(ctx, s.Worktree(), s.Branch)
}

// isCheckedOut reports whether the worktree's files may hold work. It has no index before
// its first checkout, but also after the user has deleted a damaged one; that one is made anew.
func (s *Sandbox) isCheckedOut(ctx context.Context, worktree *git.Repo) (bool, error) {
	if worktree == nil || worktree.CheckedOut() || s.CheckoutDue {
		return worktree != nil && worktree.CheckedOut(), nil
	}
	files, err := gitsync.HostSnapshot(ctx, worktree)
	if err != nil {
		return false, err
	}
	changes, err := s.Repo.Changes(ctx, files.Tree, files.Work)
	if err != nil || !slices.ContainsFunc(changes, func(change git.Change) bool { return change.To != git.Entry{} }) {
		return false, err
	}
	s.Events.Warn("%s had no index; made one from HEAD, and left the files as they are", shortPath(worktree.Root))
	return true, worktree.Git(ctx, "read-tree", "HEAD").Run()
}

// checkOut fills a new worktree, or finishes doing so after a kill.
func (s *Sandbox) checkOut(ctx context.Context, worktree *git.Repo) error {
	if !s.ownsWorktree() {
		return nil
	}
	if done, err := s.isCheckedOut(ctx, worktree); err != nil || done && !s.CheckoutDue {
		return err
	}
	defer s.Events.Step("Checking out %s", s.Branch)()
	const advice = "run `git submodule update --init` in the worktree"
	if !worktree.CheckedOut() {
		if err := worktree.CheckOut(ctx); err != nil {
			return err
		}
		if worktree.HasSubmodules() {
			if err := worktree.InitSubmodules(ctx); err != nil {
				s.Events.Warn("some submodules are empty; %s (%v)", advice, err)
			}
		}
	} else if worktree.HasSubmodules() { // the user may have worked in them since
		s.Events.Warn("the last start was cut short; if a submodule is empty, %s", advice)
	}
	if err := s.copyIncludes(ctx, worktree); err != nil {
		return err
	}
	s.CheckoutDue = false
	return s.record()
}

// writePortFile tells editors where the nREPL is, unless the file is tracked.
func (s *Sandbox) writePortFile(ctx context.Context, worktree *git.Repo) error {
	file, content := filepath.Join(worktree.Root, names.PortFile), fmt.Sprint(s.NREPLPort)
	if s.NREPLPort == 0 {
		return nil
	}
	// The sandbox may have left a link or a pipe under this name.
	if info, err := os.Lstat(file); err == nil {
		if info.Mode().IsRegular() && info.Size() == int64(len(content)) {
			if present, _ := os.ReadFile(file); string(present) == content {
				return nil
			}
		}
		if tracked, err := worktree.Tracks(ctx, names.PortFile); err != nil || tracked {
			s.Events.Warn("%s is tracked, so it is left as it is; the nREPL's port is %s", names.PortFile, content)
			return err
		}
		if err := os.Remove(file); err != nil {
			return err
		}
	}
	if err := s.Repo.Exclude(names.PortFile); err != nil {
		return err
	}
	return createFile(worktree.Root, names.PortFile, 0o644, strings.NewReader(content))
}
