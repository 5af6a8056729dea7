package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// DeleteAsRoot deletes the content of a folder that holds files of another user.
type DeleteAsRoot func(ctx context.Context, folder string) error

// isLongLived reports whether the branch is one that clean never deletes.
func (t *Tree) isLongLived() bool {
	sandbox := t.sandbox.Record()
	return slices.Contains([]string{"main", "master", "develop", sandbox.Base}, sandbox.Branch)
}

// openWithTip returns the worktree and the branch's commit. Either may be gone.
func (t *Tree) openWithTip(ctx context.Context) (*git.Repo, git.ID, error) {
	worktree, err := t.Open(ctx)
	if err != nil {
		return nil, "", err
	}
	tip, err := t.Tip(ctx)
	return worktree, tip, err
}

// RefuseIfWorkWouldBeLost fails if the worktree or the branch holds work that exists nowhere else.
// The history of landed does not count.
func (t *Tree) RefuseIfWorkWouldBeLost(ctx context.Context, landed ...git.ID) error {
	if !t.sandbox.Record().OwnsWorktree() {
		return nil
	}
	worktree, tip, err := t.openWithTip(ctx)
	if err != nil {
		return err
	}
	tips := []git.ID{tip}
	checkedOut, err := t.isCheckedOut(ctx, worktree)
	if err != nil {
		return err
	}
	if checkedOut {
		head, err := t.refuseIfFilesHoldWork(ctx, worktree)
		if err != nil {
			return err
		}
		tips = slices.Compact(append(tips, head))
	}
	for _, tip := range tips {
		if slices.Contains(landed, tip) {
			continue
		}
		if err := t.refuseIfCommitsAreUnique(ctx, tip); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tree) refuseIfCommitsAreUnique(ctx context.Context, tip git.ID) error {
	if tip == "" {
		return nil
	}
	unique, err := t.uniqueCommits(ctx, tip)
	if unique == 0 || err != nil {
		return err
	}
	if merged, err := t.isMerged(ctx, tip); merged || err != nil {
		return err
	}
	branch := t.sandbox.Record().Branch
	if unique == 1 {
		return fmt.Errorf("branch %q has 1 commit that exists nowhere else; push it, or pass --force", branch)
	}
	return fmt.Errorf("branch %q has %d commits that exist nowhere else; push them, or pass --force", branch, unique)
}

// refuseIfFilesHoldWork returns the worktree's HEAD.
func (t *Tree) refuseIfFilesHoldWork(ctx context.Context, worktree *git.Repo) (head git.ID, err error) {
	modules, err := worktree.Submodules(ctx)
	if err != nil {
		return "", err
	}
	for _, module := range modules {
		if err := t.refuseIfSubmoduleHoldsWork(ctx, module); err != nil {
			return "", err
		}
	}
	if head, err = t.refuseIfUncommitted(ctx, worktree); err != nil {
		return "", err
	}
	foreign, err := worktree.ForeignRepositories(ctx, head, modules)
	if err == nil && len(foreign) > 0 {
		err = fmt.Errorf("%s in %s is a repository of its own, which cannot be saved; move it out, or pass --force",
			text.List(foreign), t.events.Path(worktree.Root))
	}
	return head, err
}

func (t *Tree) refuseIfUncommitted(ctx context.Context, repo *git.Repo) (head git.ID, err error) {
	status, err := repo.Status(ctx)
	if err != nil {
		return "", err
	}
	if !status.Clean() {
		return "", fmt.Errorf("%s has uncommitted work in %s; commit and push it, or pass --force",
			t.events.Path(repo.Root), text.List(status.Paths()))
	}
	return status.Head, nil
}

// refuseIfSubmoduleHoldsWork counts unpushed commits too, since a submodule's repository goes with the worktree.
func (t *Tree) refuseIfSubmoduleHoldsWork(ctx context.Context, module *git.Repo) error {
	if _, err := t.refuseIfUncommitted(ctx, module); err != nil {
		return err
	}
	files, err := gitsync.HostSnapshotWithHiddenEdits(ctx, module)
	if err != nil {
		return err
	}
	if files.Dirty() {
		return fmt.Errorf("submodule %s has edits that git is told to overlook, which `git ls-files -v` marks; "+
			"move them out, or pass --force", t.events.Path(module.Root))
	}
	unpushed, err := module.Count(ctx, "--all", "--not", "--remotes", "--tags")
	if err == nil && unpushed > 0 {
		err = fmt.Errorf("submodule %s has %s; push there, or pass --force", t.events.Path(module.Root), text.Count(unpushed, "unpushed commit"))
	}
	return err
}

// uniqueCommits counts the commits of tip that would be on no branch or tag after a clean.
func (t *Tree) uniqueCommits(ctx context.Context, tip git.ID) (int, error) {
	args := []string{string(tip), "--not", "--remotes", "--tags"}
	if !t.isLongLived() {
		args = append(args, "--exclude="+t.sandbox.Record().Branch)
	}
	return t.repo.Count(ctx, append(args, "--branches")...)
}

// Remove deletes the worktree and the branch. Even when forced, it saves what it can of them first.
func (t *Tree) Remove(ctx context.Context, force bool, deleteAsRoot DeleteAsRoot) error {
	sandbox := t.sandbox.Record()
	if !sandbox.OwnsWorktree() {
		t.events.Say("Keeping branch %q and %s, which docker sandbox did not make.", sandbox.Branch, t.events.Path(sandbox.Worktree()))
		return nil
	}
	worktree, tip, err := t.openWithTip(ctx)
	if err != nil {
		return err
	}
	if err := t.save(ctx, worktree, tip); err != nil {
		if !force || ctx.Err() != nil {
			return err
		}
		t.events.Warn("discarding the worktree's files, which could not be saved: %v", err)
	}
	return t.delete(ctx, worktree, tip, deleteAsRoot)
}

// Discard deletes the worktree and the branch, and saves nothing.
func (t *Tree) Discard(ctx context.Context, deleteAsRoot DeleteAsRoot) error {
	worktree, tip, err := t.openWithTip(ctx)
	if err != nil {
		return err
	}
	return t.delete(ctx, worktree, tip, deleteAsRoot)
}

// IsLeft reports whether the worktree is there, whole or half deleted.
func (t *Tree) IsLeft(ctx context.Context) (bool, error) {
	worktree, err := t.Open(ctx)
	_, noTrash := os.Lstat(t.trash())
	return worktree != nil || noTrash == nil, err
}

func (t *Tree) save(ctx context.Context, worktree *git.Repo, tip git.ID) error {
	candidates := []git.ID{tip}
	// If the files cannot be read, the commits are still saved.
	checkedOut, filesErr := t.isCheckedOut(ctx, worktree)
	if checkedOut {
		var everything git.ID
		everything, filesErr = gitsync.CommitSnapshot(ctx, worktree)
		candidates = slices.Compact(append(candidates, everything))
		stash, err := worktree.Autostash(ctx)
		if stash != "" {
			err = t.SaveCommit(ctx, "stash", stash)
		}
		filesErr = errors.Join(filesErr, err)
	}
	sandbox := t.sandbox.Record()
	for _, id := range candidates {
		if id == "" || sandbox.Temporary && id == sandbox.StartCommit { // that is a copy of the user's own checkout
			continue
		}
		unique, err := t.uniqueCommits(ctx, id)
		if err == nil && unique > 0 {
			err = t.SaveCommit(ctx, "host", id)
		}
		if err != nil {
			return err
		}
	}
	return filesErr
}

// delete also deletes the branch, if that is still at tip.
func (t *Tree) delete(ctx context.Context, worktree *git.Repo, tip git.ID, deleteAsRoot DeleteAsRoot) error {
	if err := t.emptyTrash(ctx, deleteAsRoot); err != nil {
		return err
	}
	if worktree != nil {
		// A half-deleted worktree would look like uncommitted work to the next attempt.
		if err := os.Rename(worktree.Root, t.trash()); err != nil {
			return fmt.Errorf("remove the worktree; close the programs that use it: %w", err)
		}
	}
	if err := t.deleteBranch(ctx, tip); err != nil {
		return err
	}
	if err := t.emptyTrash(ctx, deleteAsRoot); err != nil {
		return err
	}
	return t.deleteEmptyParents(ctx)
}

func (t *Tree) deleteBranch(ctx context.Context, tip git.ID) error {
	unlock, err := t.host.States.LockRepository(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	sandbox := t.sandbox.Record()
	if err := t.repo.ForgetWorktree(sandbox.Worktree()); err != nil {
		return err
	}
	worktrees, err := t.repo.Worktrees(ctx)
	if err != nil {
		return err
	}
	now, err := t.Tip(ctx)
	if err != nil {
		return err
	}
	moved := now != tip && now != ""
	checkedOutElsewhere := slices.ContainsFunc(worktrees, func(w git.Worktree) bool { return w.Branch == sandbox.Branch })
	if moved || checkedOutElsewhere || t.isLongLived() {
		t.events.Say("Keeping branch %q.", sandbox.Branch)
		return nil
	}
	return t.repo.DeleteBranch(ctx, sandbox.Branch)
}

func (t *Tree) deleteEmptyParents(ctx context.Context) error {
	unlock, err := t.host.States.LockRepository(ctx) // another start may be about to use these folders
	if err != nil {
		return err
	}
	defer unlock()
	sandbox := t.sandbox.Record()
	dir := filepath.Dir(sandbox.Worktree())
	for fspath.Within(sandbox.Worktrees(), dir) && os.Remove(dir) == nil {
		dir = filepath.Dir(dir)
	}
	return nil
}

// trash is where the worktree is moved to, before it is deleted.
func (t *Tree) trash() string {
	return filepath.Join(t.sandbox.Record().Worktrees(), ".removing-"+t.sandbox.Record().ID)
}

// emptyTrash needs deleteAsRoot for what a service that ran as root has left behind.
func (t *Tree) emptyTrash(ctx context.Context, deleteAsRoot DeleteAsRoot) error {
	if err := os.RemoveAll(t.trash()); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	if err := deleteAsRoot(ctx, t.trash()); err != nil {
		return err
	}
	return os.RemoveAll(t.trash())
}
