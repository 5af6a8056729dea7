package gitsync

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// hostSide is the branch's worktree. All changes are prepared in a scratch copy
// of its index, so git's locks are needed only while the worktree is moved.
type hostSide struct {
	*Syncer
	position
	scratchSuffix string
	index         []byte // the index file at the last snapshot
	// overlooksModules leaves a submodule's unstaged move out of snapshots. The sandbox
	// overlooks that too, and would otherwise seem to have undone it.
	overlooksModules bool
	// movesSharedFiles has a move change the files of a shared worktree too, which no sync does.
	movesSharedFiles bool
}

func (h *hostSide) leavesFiles() bool { return h.Layout.SharedWorktree && !h.movesSharedFiles }

func (*hostSide) name() string { return "host" }

func (h *hostSide) inspect(ctx context.Context) error {
	repo := h.Worktree
	if repo == nil {
		repo = h.Repo
	} else if repo.UnlockIndex(h.Archive.ID) { // a sync was killed
		h.removeAbandonedRefLocks()
	}
	args := []string{"for-each-ref", "--format=%(HEAD)%(objectname) %(refname)", git.BranchRef(h.Branch), "refs/tags"}
	lines, err := repo.Git(ctx, append(append(args, h.Archive.pinRef()), h.baseRefs()...)...).Lines()
	if err != nil {
		return err
	}
	operation, err := repo.Operation(ctx)
	if err != nil {
		return err
	}
	h.position = position{refs: map[string]git.ID{}, operation: operation}
	for _, line := range lines {
		id, name, _ := strings.Cut(line[1:], " ")
		h.refs[name] = git.ID(id)
		if line[0] == '*' {
			h.head = name
		}
	}
	if h.head == "" {
		h.head, err = repo.SymbolicRef(ctx, "HEAD")
	}
	return err
}

func (h *hostSide) obstacle() string {
	if h.Worktree == nil {
		return "the host's worktree is gone"
	}
	return h.position.obstacle("the host's worktree", h.Branch)
}

func (h *hostSide) scratch() string {
	return filepath.Join(h.Worktree.GitDir, "sandbox-index"+h.scratchSuffix)
}

func (h *hostSide) staging(ctx context.Context, args ...string) *git.Cmd {
	return h.Worktree.Git(ctx, args...).Index(h.scratch())
}

func (h *hostSide) discardScratch() {
	if h.Worktree != nil {
		_, _ = os.Remove(h.scratch()), os.Remove(h.scratch()+".lock")
	}
}

func (h *hostSide) copyIndex() error {
	h.discardScratch()
	info, err := os.Stat(h.Worktree.IndexFile())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if h.index, err = os.ReadFile(h.Worktree.IndexFile()); err != nil {
		return err
	}
	if err := os.WriteFile(h.scratch(), h.index, 0o644); err != nil {
		return err
	}
	// By the index's time, git spots files changed just after it was written.
	return os.Chtimes(h.scratch(), info.ModTime(), info.ModTime())
}

// snapshot leaves the scratch index matching the snapshot's Work.
func (h *hostSide) snapshot(ctx context.Context, scope scope) (Snapshot, error) {
	h.locked = h.Worktree.CheckIndexIsFree() != nil
	if err := h.copyIndex(); err != nil {
		return Snapshot{}, err
	}
	if scope == withHiddenEdits {
		if err := h.revealHidden(ctx); err != nil {
			return Snapshot{}, err
		}
	}
	began := time.Now()
	status, err := h.Worktree.StatusRefreshing(ctx, h.scratch())
	if err != nil {
		return Snapshot{}, err
	}
	h.readTime = time.Since(began)
	s, err := cleanSnapshot(ctx, h.Repo, status.Head)
	if err != nil {
		return Snapshot{}, err
	}
	s.Intent, h.unmerged = nulTerminated(status.Intent), len(status.Unmerged) > 0
	if len(status.Staged) > 0 && !h.unmerged {
		if s.Index, err = h.staging(ctx, "write-tree").ID(); err != nil {
			return Snapshot{}, err
		}
	}
	s.Work = s.Index
	edited := slices.Concat(status.Unstaged, status.Unmerged)
	if h.overlooksModules {
		edited = slices.DeleteFunc(edited, func(path string) bool { return slices.Contains(status.Modules, path) })
	}
	if scope == indexOnly || len(edited)+len(status.Deleted) == 0 {
		return s, nil
	}
	// Unlike `git add`, update-index never runs git inside a nested repository.
	if err := h.staging(ctx, "update-index", "--force-remove", "-z", "--stdin").Input(nulTerminated(status.Deleted)).Run(); err != nil {
		return Snapshot{}, err
	}
	if err := h.staging(ctx, "update-index", "--add", "--remove", "--replace", "-z", "--stdin").Input(nulTerminated(edited)).Run(); err != nil {
		return Snapshot{}, err
	}
	s.Work, err = h.staging(ctx, "write-tree").ID()
	return s, err
}

func (h *hostSide) hiddenFiles(ctx context.Context) ([]string, error) {
	listing, err := h.Worktree.Git(ctx, "ls-files", "-z", "-v").Output()
	return hiddenFiles(listing), err
}

func (h *hostSide) check(ctx context.Context, from, to Snapshot) error {
	if err := h.Worktree.CheckIndexIsFree(); err != nil {
		return asMoved(err)
	}
	if !h.indexIsAsSeen() {
		return errMoved
	}
	if h.leavesFiles() || from.Work == to.Work {
		return nil
	}
	if h.checkOut(ctx, from, to, "--dry-run") == nil {
		return nil
	}
	// A file that was only touched since the snapshot counts as edited.
	_ = h.staging(ctx, "update-index", "-q", "--ignore-submodules", "--refresh").Run()
	if err := h.checkOut(ctx, from, to, "--dry-run"); err != nil {
		return fmt.Errorf("%w (%w)", errFilesMoved, err)
	}
	return nil
}

func (h *hostSide) indexIsAsSeen() bool {
	index, _ := os.ReadFile(h.Worktree.IndexFile())
	return bytes.Equal(index, h.index)
}

// asMoved turns another git's lock into errMoved.
func asMoved(err error) error {
	if _, busy := errors.AsType[*git.BusyError](err); busy {
		return fmt.Errorf("%w (%w)", errMoved, err)
	}
	return err
}

func (h *hostSide) apply(ctx context.Context, from, to Snapshot, linger time.Duration) error {
	unlock, err := h.Worktree.LockIndex(h.Archive.ID)
	if err != nil {
		return asMoved(err)
	}
	defer unlock()
	branch, err := h.Worktree.PrepareBranchMove(ctx, h.Branch, from.Head, to.Head, "docker sandbox: sync")
	if err != nil {
		return asMoved(err)
	}
	defer branch.Close()
	head, err := h.Worktree.SymbolicRef(ctx, "HEAD")
	if err != nil {
		return err
	}
	operation, err := h.Worktree.Operation(ctx)
	if err != nil {
		return err
	}
	if head != git.BranchRef(h.Branch) || operation != "" || !h.indexIsAsSeen() {
		return errMoved
	}
	if !h.leavesFiles() && from.Work != to.Work {
		if err := h.checkOut(ctx, from, to); err != nil {
			return err
		}
	}
	if err := h.stage(ctx, from, to); err != nil {
		return err
	}
	// The index goes first: a git that sees the new commit must see its index too.
	if err := os.Rename(h.scratch(), h.Worktree.IndexFile()); err != nil || from.Head == to.Head {
		return err
	}
	if err := branch.Commit(); err != nil {
		return err
	}
	h.refs[git.BranchRef(h.Branch)] = to.Head
	time.Sleep(linger)
	return nil
}

// checkOut writes changed files even outside a sparse checkout, where
// uncommitted ones would otherwise exist nowhere.
func (h *hostSide) checkOut(ctx context.Context, from, to Snapshot, flags ...string) error {
	args := slices.Concat([]string{"read-tree", "-m", "-u", "--no-sparse-checkout"}, flags, []string{string(from.Work), string(to.Work)})
	return h.staging(ctx, args...).Run()
}

// stage makes the scratch index that of to.
func (h *hostSide) stage(ctx context.Context, from, to Snapshot) error {
	// Between two clean states, moving the files has left the right index.
	if h.leavesFiles() || from != from.committed() || to.Dirty() || h.unmerged {
		if err := h.staging(ctx, "read-tree", "-i", "--reset", string(to.Index)).Run(); err != nil {
			return err
		}
	}
	if to.Intent != "" {
		// Losing the intent-to-add mark must not fail the sync: a path that a merge removed cannot have it.
		_ = h.staging(ctx, "add", "-N", "--pathspec-file-nul", "--pathspec-from-file=-").
			Env("GIT_LITERAL_PATHSPECS=1").Input(to.Intent).Run()
	}
	return nil
}
