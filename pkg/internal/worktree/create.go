package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

// Locate returns the path of the worktree that a sandbox will use, and whether that exists. It changes nothing.
func (h *Host) Locate(ctx context.Context, sandbox state.Record, isNew bool) (path string, exists bool, err error) {
	if !isNew {
		// It may be detached for a rebase, or on another branch; sync pauses then.
		if worktree, err := h.Open(ctx, sandbox); worktree != nil || err != nil {
			return sandbox.Worktree(), true, err
		}
	}
	worktrees, err := h.lockedWorktrees(ctx)
	if err != nil {
		return "", false, err
	}
	if at := slices.IndexFunc(worktrees, func(w git.Worktree) bool { return w.Branch == sandbox.Branch }); at >= 0 {
		sandbox.SetWorktree(worktrees[at].Path)
		if worktree, err := h.Open(ctx, sandbox); worktree != nil || err != nil {
			return sandbox.Worktree(), true, err
		}
		if !sandbox.OwnsWorktree() {
			return "", false, fmt.Errorf("branch %q is checked out at %s, which is gone; "+
				"run `git worktree repair` if it has moved, or else `git worktree prune`", sandbox.Branch, sandbox.Worktree())
		}
	}
	return sandbox.DefaultWorktree(), false, h.checkFolderIsFree(sandbox)
}

// lockedWorktrees takes the lock because git fails on a worktree that is half registered.
func (h *Host) lockedWorktrees(ctx context.Context) ([]git.Worktree, error) {
	unlock, err := h.States.LockRepository(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	return h.Repo.Worktrees(ctx)
}

func (h *Host) checkFolderIsFree(sandbox state.Record) error {
	path, branch, top := sandbox.DefaultWorktree(), sandbox.Branch, h.Repo.Root
	if !fspath.Within(top, path) {
		top = filepath.Dir(sandbox.Worktrees())
	}
	if entries, err := os.ReadDir(path); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s exists and is not the worktree of branch %q; move it away, then start again", h.Events.Path(path), branch)
	}
	for ; path != top; path = filepath.Dir(path) {
		info, err := os.Lstat(path)
		_, noRepository := os.Lstat(filepath.Join(path, ".git"))
		if err == nil && (!info.IsDir() || noRepository == nil) {
			return fmt.Errorf("the worktree of %q would lie inside %s, which is a link or another worktree; "+
				"move that away, or choose another branch name", branch, h.Events.Path(path))
		}
	}
	return nil
}

// Make returns the worktree, with its files. With a plan it makes the worktree first;
// without one, it only finishes a checkout that was cut short.
func (t *Tree) Make(ctx context.Context, plan *BranchPlan) (*git.Repo, error) {
	if plan != nil {
		if err := t.register(ctx, *plan); err != nil {
			return nil, err
		}
	}
	worktree, err := t.repo.At(ctx, t.sandbox.Record().Worktree())
	if err != nil {
		return nil, err
	}
	// In a bare repository the mark also keeps the worktree from ever becoming the main checkout.
	if t.sandbox.Record().WorktreesDir != "" || t.repo.Bare {
		if err := t.repo.MarkWorktree(worktree.Root); err != nil {
			return nil, err
		}
	}
	return worktree, t.checkOut(ctx, worktree)
}

var patternCharacter = regexp.MustCompile(`[*?[\\]`)

// register carries out plan and adds the worktree, without its files.
func (t *Tree) register(ctx context.Context, plan BranchPlan) error {
	unlock, err := t.host.States.LockRepository(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	sandbox, hidden := t.sandbox.Record(), []string{names.PortFile}
	if dir, inside := fspath.Below(t.repo.Root, sandbox.Worktrees()); inside {
		hidden = slices.Insert(hidden, 0, "/"+patternCharacter.ReplaceAllString(dir, `\$0`)+"/")
	}
	if err := t.repo.Exclude(hidden...); err != nil {
		return err
	}
	if err := t.moveBranch(ctx, plan); err != nil {
		return err
	}
	if err := t.repo.ForgetWorktree(sandbox.Worktree()); err != nil {
		return err
	}
	return t.repo.AddWorktree(ctx, sandbox.Worktree(), sandbox.Branch)
}

// isCheckedOut reports whether the worktree's files may hold work. It has no index before
// its first checkout, but also after the user has deleted a damaged one; that one is made anew.
func (t *Tree) isCheckedOut(ctx context.Context, worktree *git.Repo) (bool, error) {
	if worktree == nil || worktree.CheckedOut() || t.sandbox.Record().CheckoutDue {
		return worktree != nil && worktree.CheckedOut(), nil
	}
	files, err := gitsync.HostSnapshot(ctx, worktree)
	if err != nil {
		return false, err
	}
	changes, err := t.repo.Changes(ctx, files.Tree, files.Work)
	if err != nil || !slices.ContainsFunc(changes, func(change git.Change) bool { return change.To != git.Entry{} }) {
		return false, err
	}
	t.events.Warn("%s had no index; made one from HEAD, and left the files as they are", t.events.Path(worktree.Root))
	return true, worktree.Git(ctx, "read-tree", "HEAD").Run()
}

// checkOut fills a new worktree, or finishes doing so after a kill.
func (t *Tree) checkOut(ctx context.Context, worktree *git.Repo) error {
	sandbox := t.sandbox.Record()
	if !sandbox.OwnsWorktree() {
		return nil
	}
	if done, err := t.isCheckedOut(ctx, worktree); err != nil || done && !sandbox.CheckoutDue {
		return err
	}
	defer t.events.Step("Checking out %s", sandbox.Branch)()
	const advice = "run `git submodule update --init` in the worktree"
	if !worktree.CheckedOut() {
		if err := t.keepLF(ctx, worktree); err != nil {
			return err
		}
		if err := worktree.CheckOut(ctx); err != nil {
			return err
		}
		if worktree.HasSubmodules() {
			if err := worktree.InitSubmodules(ctx); err != nil {
				t.events.Warn("some submodules are empty; %s (%v)", advice, err)
			}
		}
	} else if worktree.HasSubmodules() { // the user may have worked in them since
		t.events.Warn("the last start was cut short; if a submodule is empty, %s", advice)
	}
	if err := t.CopyIncluded(sandbox.Included); err != nil {
		return err
	}
	return t.sandbox.Update(ctx, func(record *state.Record) { record.CheckoutDue = false })
}

// keepLF spares a new worktree the host's CRLF, with which its scripts could not run on Linux.
func (t *Tree) keepLF(ctx context.Context, worktree *git.Repo) error {
	if !worktree.Config.WritesCRLF() {
		return nil
	}
	unlock, err := t.host.States.LockRepository(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return worktree.KeepLF(ctx)
}

// WritePortFile tells editors where the nREPL is, unless the file is tracked.
func (t *Tree) WritePortFile(ctx context.Context, worktree *git.Repo) error {
	port := t.sandbox.Record().NREPLPort
	if port == 0 {
		return nil
	}
	file, content := filepath.Join(worktree.Root, names.PortFile), strconv.Itoa(port)
	// The sandbox may have left a link or a pipe under this name.
	if info, err := os.Lstat(file); err == nil {
		if info.Mode().IsRegular() && info.Size() == int64(len(content)) {
			if present, _ := os.ReadFile(file); string(present) == content {
				return nil
			}
		}
		if tracked, err := worktree.Tracks(ctx, names.PortFile); err != nil || tracked {
			t.events.Warn("%s is tracked, so it is left as it is; the nREPL's port is %s", names.PortFile, content)
			return err
		}
		if err := os.Remove(file); err != nil {
			return err
		}
	}
	if err := t.repo.Exclude(names.PortFile); err != nil {
		return err
	}
	return createFile(worktree.Root, names.PortFile, 0o644, strings.NewReader(content))
}

// createFile makes a new file below dir, and follows no link out of dir.
func createFile(dir, name string, mode fs.FileMode, content io.Reader) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
