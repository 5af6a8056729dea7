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

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// hostSide is the branch's worktree. All changes are prepared in a scratch copy
// of its index, so the user's own git commands never wait for us.
type hostSide struct {
	*Syncer
	position
	scratchSuffix string
	index         []byte // the index file at the last snapshot
}

func (*hostSide) name() string { return "host" }

func (h *hostSide) inspect(ctx context.Context) error {
	repo := h.Worktree
	if repo == nil {
		repo = h.Repo
	}
	lines, err := repo.Git(ctx, "for-each-ref", "--format=%(HEAD)%(objectname) %(refname)", git.BranchRef(h.Branch),
		git.BranchRef(h.Base), git.RemoteRef(h.Repo.Remote(h.Base), h.Base), "refs/tags", h.Archive.pinRef()).Lines()
	if err != nil {
		return err
	}
	h.position = position{refs: map[string]git.ID{}, operation: repo.Operation()}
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

func (h *hostSide) indexFile() string { return filepath.Join(h.Worktree.GitDir, "index") }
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
	info, err := os.Stat(h.indexFile())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if h.index, err = os.ReadFile(h.indexFile()); err != nil {
		return err
	}
	if err := os.WriteFile(h.scratch(), h.index, 0o644); err != nil {
		return err
	}
	// By the index's time, git spots files changed just after it was written.
	return os.Chtimes(h.scratch(), info.ModTime(), info.ModTime())
}

// snapshot leaves the scratch index matching the snapshot's Work. Without
// files, Work is the same as Index.
func (h *hostSide) snapshot(ctx context.Context, files bool) (Snapshot, error) {
	if err := h.copyIndex(); err != nil {
		return Snapshot{}, err
	}
	status, err := h.Worktree.StatusRefreshing(ctx, h.scratch())
	if err != nil {
		return Snapshot{}, err
	}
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
	if !files || len(edited)+len(status.Deleted) == 0 {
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

func (h *hostSide) check(ctx context.Context, from, to Snapshot) error {
	index, _ := os.ReadFile(h.indexFile())
	head, err := h.Worktree.Resolve(ctx, "HEAD")
	if err != nil {
		return err
	}
	if _, err := os.Lstat(h.indexFile() + ".lock"); err == nil || head != from.Head || !bytes.Equal(index, h.index) {
		return errMoved
	}
	if h.Layout.Shared || from.Work == to.Work {
		return nil
	}
	if h.checkOut(ctx, from, to, "--dry-run") == nil {
		return nil
	}
	// A file that was only touched since the snapshot counts as edited.
	_ = h.staging(ctx, "update-index", "-q", "--ignore-submodules", "--refresh").Run()
	if err := h.checkOut(ctx, from, to, "--dry-run"); err != nil {
		return fmt.Errorf("%w (%w)", errMoved, err)
	}
	return nil
}

func (h *hostSide) moveFiles(ctx context.Context, from, to Snapshot) error {
	return h.checkOut(ctx, from, to)
}

// checkOut writes changed files even outside a sparse checkout, where
// uncommitted ones would otherwise exist nowhere.
func (h *hostSide) checkOut(ctx context.Context, from, to Snapshot, flags ...string) error {
	args := slices.Concat([]string{"read-tree", "-m", "-u", "--no-sparse-checkout"}, flags, []string{string(from.Work), string(to.Work)})
	return h.staging(ctx, args...).Run()
}

func (h *hostSide) moveHead(ctx context.Context, from, to Snapshot) error {
	// Between two clean states, moving the files has left the right index.
	if h.Layout.Shared || from != from.committed() || to.Dirty() || h.unmerged {
		if err := h.staging(ctx, "read-tree", "-i", "--reset", string(to.Index)).Run(); err != nil {
			return err
		}
	}
	if to.Intent != "" {
		// The mark is a courtesy: a path that a merge removed cannot have it.
		_ = h.staging(ctx, "add", "-N", "--pathspec-file-nul", "--pathspec-from-file=-").
			Env("GIT_LITERAL_PATHSPECS=1").Input(to.Intent).Run()
	}
	if err := os.Rename(h.scratch(), h.indexFile()); err != nil || from.Head == to.Head {
		return err
	}
	h.refs[git.BranchRef(h.Branch)] = to.Head
	return h.Worktree.Git(ctx, "update-ref", "-m", "docker sandbox: sync", git.BranchRef(h.Branch), string(to.Head), string(from.Head)).Run()
}

func (h *hostSide) unlock(context.Context) error {
	removeIfAbandoned(filepath.Join(h.Worktree.GitDir, "HEAD.lock"))
	removeIfAbandoned(filepath.Join(h.Repo.CommonDir, filepath.FromSlash(git.BranchRef(h.Branch))+".lock"))
	return nil
}
