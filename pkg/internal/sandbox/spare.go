package sandbox

import (
	"context"
	"fmt"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// checkWorktreeIsSpare refuses if the worktree or the branch holds work that
// exists nowhere else.
func (s *Sandbox) checkWorktreeIsSpare(ctx context.Context) error {
	if !s.ownsWorktree() {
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
	tips := []git.ID{tip}
	if checkedOut, err := s.isCheckedOut(ctx, worktree); err != nil {
		return err
	} else if checkedOut {
		head, err := checkFilesAreSpare(ctx, worktree)
		if err != nil {
			return err
		}
		tips = slices.Compact(append(tips, head))
	}
	for _, tip := range tips {
		if tip == "" {
			continue
		}
		unique, err := s.uniqueCommits(ctx, tip)
		if err != nil {
			return err
		} else if unique == 0 {
			continue
		}
		if merged, err := s.merged(ctx, tip); err != nil {
			return err
		} else if !merged && unique == 1 {
			return fmt.Errorf("branch %q has 1 commit that exists nowhere else; push it, or pass --force", s.Branch)
		} else if !merged {
			return fmt.Errorf("branch %q has %d commits that exist nowhere else; push them, or pass --force", s.Branch, unique)
		}
	}
	return nil
}

// checkFilesAreSpare returns the worktree's HEAD. A submodule's repository goes
// with the worktree, so its unpushed commits count too.
func checkFilesAreSpare(ctx context.Context, worktree *git.Repo) (head git.ID, err error) {
	modules, err := worktree.Submodules(ctx)
	if err != nil {
		return "", err
	}
	for _, repo := range append(modules, worktree) {
		status, err := repo.Status(ctx)
		if err != nil {
			return "", err
		}
		if head = status.Head; !status.Clean() {
			return "", fmt.Errorf("%s has uncommitted work in %s; commit and push it, or pass --force", shortPath(repo.Root), text.List(status.Paths()))
		}
		if repo == worktree {
			break
		}
		if all, err := gitsync.HostSnapshotWithHiddenEdits(ctx, repo); err != nil {
			return "", err
		} else if all.Dirty() {
			return "", fmt.Errorf("submodule %s has edits that git is told to overlook, which `git ls-files -v` marks; move them out, or pass --force", shortPath(repo.Root))
		}
		if unpushed, err := repo.Count(ctx, "--all", "--not", "--remotes", "--tags"); err != nil {
			return "", err
		} else if unpushed > 0 {
			return "", fmt.Errorf("submodule %s has %s; push there, or pass --force", shortPath(repo.Root), text.Count(unpushed, "unpushed commit"))
		}
	}
	foreign, err := worktree.ForeignRepositories(ctx, head, modules)
	if err == nil && len(foreign) > 0 {
		err = fmt.Errorf("%s in %s is a repository of its own, which cannot be saved; move it out, or pass --force", text.List(foreign), shortPath(worktree.Root))
	}
	return head, err
}

// uniqueCommits counts the commits of tip that would be on no branch or tag
// after a clean.
func (s *Sandbox) uniqueCommits(ctx context.Context, tip git.ID) (int, error) {
	args := []string{string(tip), "--not", "--remotes", "--tags"}
	if !s.keepsBranch() {
		args = append(args, "--exclude="+s.Branch)
	}
	return s.Repo.Count(ctx, append(args, "--branches")...)
}

// merged reports whether the base has the changes of tip, if only by a squash.
func (s *Sandbox) merged(ctx context.Context, tip git.ID) (bool, error) {
	bases, err := s.baseTips(ctx)
	if err != nil {
		return false, err
	}
	for _, base := range bases {
		if merged, err := s.Repo.Merged(ctx, tip, base); merged || err != nil {
			return merged, err
		}
	}
	return false, nil
}
