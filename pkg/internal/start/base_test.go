package start_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/teardown"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/worktree"
)

// stack is a sandbox on the branch child, which was started from parent. Each has added a file of its name.
type stack struct {
	*sandboxtest.World
	t      *testing.T
	parent gittest.Dir
	child  state.Record
}

func newStack(t *testing.T, mode config.Mode) *stack {
	t.Parallel()
	w := sandboxtest.New(t, nil)
	s := &stack{World: w, t: t, parent: gittest.Dir{T: t, Path: filepath.Join(t.TempDir(), "parent")}}
	w.Repo.Git("worktree", "add", "-b", "parent", s.parent.Path)
	s.parent.Commit("parent.txt", "parent")
	var err error
	s.child, err = w.TryStart(start.Request{Branch: "child", From: "parent", Mode: mode, Yes: true})
	assert.NilError(t, err)
	w.Worktree(s.child).Commit("child.txt", "child")
	s.syncIn()
	return s
}

func (s *stack) syncIn() {
	s.t.Helper()
	_, err := s.Open("child").SyncBothWays(s.t.Context())
	assert.NilError(s.t, err)
}

func (s *stack) assertDiff(base string, files ...string) {
	s.t.Helper()
	var out strings.Builder
	assert.NilError(s.t, s.Open("child").Diff(s.t.Context(), &out, nil, "--name-only"))
	assert.DeepEqual(s.t, strings.Fields(out.String()), files)
	assert.Equal(s.t, s.Open("child").Record().Base, base)
}

func (s *stack) deleteParent() {
	s.Repo.Git("worktree", "remove", s.parent.Path)
	s.Repo.Git("branch", "-D", "parent")
}

func (s *stack) squashParent() {
	s.Repo.Git("merge", "--squash", "parent")
	s.Repo.Git("commit", "--message", "Squashed")
}

func TestTheParentIsTheBase(t *testing.T) {
	s := newStack(t, config.Copy)
	s.assertDiff("parent", "child.txt")

	s.parent.Commit("later.txt", "later")
	s.syncIn()
	s.Inside(s.child).Git("rebase", "parent")
	assert.Equal(t, s.Inside(s.child).Git("rev-parse", "main"), s.Repo.Head())
	s.assertDiff("parent", "child.txt")

	// Neither a base in the file nor a clean takes its place.
	s.syncIn()
	s.Repo.Write("sandbox.yaml", "base: main\n")
	assert.Equal(t, s.Start("child", "").Base, "parent")
	assert.NilError(t, s.Clean("child", teardown.Options{}))
	assert.Equal(t, s.Start("child", "").Base, "parent")

	s.Repo.Git("config", "--unset", "branch.child.sandboxBase")
	s.assertDiff("main", "child.txt", "later.txt", "parent.txt")
}

func TestWhatBecomesOfTheParent(t *testing.T) {
	t.Parallel()
	t.Run("rewritten, then renamed", func(t *testing.T) {
		s := newStack(t, config.Mount)
		s.parent.Git("commit", "--amend", "--message", "Reworded")
		s.assertDiff("parent", "child.txt")
		s.parent.Git("branch", "--move", "renamed")
		s.syncIn()
		assert.Equal(t, s.Inside(s.child).Git("rev-parse", "renamed"), s.parent.Head())
		s.assertDiff("renamed", "child.txt")
	})
	t.Run("merged", func(t *testing.T) {
		s := newStack(t, config.Mount)
		s.Repo.Git("merge", "--no-ff", "parent")
		s.assertDiff("main", "child.txt")
		assert.Check(t, cmp.Contains(s.Said(), `"parent" was merged into "main"`))
		s.assertDiff("main", "child.txt")
		assert.Equal(t, s.Said(), "")
	})
	t.Run("squashed and deleted", func(t *testing.T) {
		s := newStack(t, config.Mount)
		fork := s.parent.Head()
		s.squashParent()
		s.deleteParent()
		s.assertDiff("main", "child.txt")
		assert.Check(t, cmp.Contains(s.Said(), "git rebase --onto main "+fork[:8]))
		s.Repo.Commit("later.txt", "later")
		s.syncIn()
		s.Inside(s.child).Git("rebase", "--onto", "main", fork)
		s.assertDiff("main", "child.txt")
	})
	t.Run("abandoned", func(t *testing.T) {
		s := newStack(t, config.Mount)
		s.deleteParent()
		assert.Equal(t, s.Start("child", "").Base, "main")
		assert.Check(t, cmp.Contains(s.Said(), `"parent" is gone`))
		s.assertDiff("main", "child.txt", "parent.txt")
	})
	t.Run("merged into its own parent", func(t *testing.T) {
		s := newStack(t, config.Mount)
		last, err := s.TryStart(start.Request{Branch: "last", From: "child", Yes: true})
		assert.NilError(t, err)
		assert.Equal(t, last.Base, "child")
		s.parent.Git("merge", "--no-ff", "child")
		assert.Equal(t, s.Start("last", "").Base, "parent")
	})
}

func TestOnlyAnotherBranchIsAParent(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, nil)
	w.Repo.Git("tag", "v1")
	w.Repo.Git("branch", "empty")
	w.Repo.Git("remote", "add", "origin", w.Repo.Path)
	w.Repo.Git("update-ref", "refs/remotes/origin/far", "HEAD")
	w.Repo.Git("update-ref", "refs/remotes/origin/main", "HEAD")
	for from, base := range map[string]string{
		"v1": "main", "HEAD": "main", "origin/main": "main", "empty~0": "main",
		"empty": "empty", "refs/heads/empty": "empty", "origin/far": "far", "far": "far",
	} {
		plan, err := w.Operations().Host.PlanBranch(t.Context(), worktreeRequest(from))
		assert.NilError(t, err, from)
		assert.Check(t, cmp.Equal(append(plan.Bases, "main")[0], base), from)
	}
}

// cloned replaces the world's repository with a clone of a remote, which has a branch "feature" besides main.
func cloned(t *testing.T, flags ...string) (w *sandboxtest.World, remote gittest.Dir) {
	w = sandboxtest.New(t, nil)
	remote = gittest.Init(t, filepath.Join(t.TempDir(), "remote"))
	remote.Commit("second", "second")
	remote.Git("switch", "--create", "feature")
	remote.Commit("feature.txt", "feature")
	remote.Git("switch", "main")
	assert.NilError(t, os.RemoveAll(w.Repo.Path))
	if flags[0] == "--bare" {
		remote.Git(append(append([]string{"clone"}, flags...), "file://"+remote.Path, w.Repo.Path+".git")...)
		remote.Git("-C", w.Repo.Path+".git", "worktree", "add", w.Repo.Path, "main")
	} else {
		remote.Git(append(append([]string{"clone"}, flags...), "file://"+remote.Path, w.Repo.Path)...)
	}
	return w, remote
}

func TestARemoteBranchIsFoundInAnyClone(t *testing.T) {
	t.Parallel()
	for _, flags := range []string{
		"--single-branch", "--depth=1", "--bare --single-branch", "--single-branch --origin=upstream",
		"--config=remote.origin.fetch=^refs/heads/feature",
	} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			w, remote := cloned(t, strings.Fields(flags)...)
			plan, err := w.Operations().Host.PlanBranch(t.Context(), worktreeRequest("feature"))
			assert.NilError(t, err)
			assert.Equal(t, string(plan.Target), remote.Git("rev-parse", "feature"))

			remote.Git("branch", "--force", "feature", remote.Commit("third", "third"))
			assert.Equal(t, w.Inside(w.Start("feature", "")).Head(), remote.Head())

			// The user's own fetch must not come to need the branch.
			remote.Git("branch", "-D", "feature")
			w.Repo.Git("fetch")
		})
	}
}

func TestTheBaseIsFetchedFromItsOwnRemote(t *testing.T) {
	t.Parallel()
	w, upstream := cloned(t, "--origin=upstream")
	w.Repo.Git("remote", "add", "origin", gittest.Empty(t, t.TempDir()).Path)
	newest := upstream.Commit("third", "third")
	assert.Equal(t, w.Inside(w.Start("topic", "")).Head(), newest)
	assert.Equal(t, w.Inside(w.Start("feature", "")).Read("feature.txt"), "feature")
}

func TestWhereANewBranchStarts(t *testing.T) {
	t.Parallel()
	w, remote := cloned(t, "--quiet")
	assertStart := func(commit, said string) {
		t.Helper()
		plan, err := w.Operations().Host.PlanBranch(t.Context(), worktreeRequest(""))
		assert.NilError(t, err)
		assert.Check(t, cmp.Equal(string(plan.Target), commit))
		assert.Check(t, cmp.Contains(w.Said(), said))
	}
	old := w.Repo.Head()
	assertStart(old, "from main\n")
	assertStart(remote.Commit("theirs", ""), "from origin/main, since main is 1 commit behind it")
	assert.Equal(t, w.Repo.Head(), old)

	w.Repo.Git("remote", "set-url", "origin", w.Repo.Join("absent"))
	assertStart(remote.Head(), "could not fetch")
	assertStart(w.Repo.Commit("mine", ""), "from main, which has diverged from origin/main (1 ahead, 1 behind)")
	w.Repo.Git("rebase", "origin/main")
	assertStart(w.Repo.Head(), "from main, which is 1 commit ahead of origin/main")
}

func worktreeRequest(from string) worktree.BranchRequest {
	return worktree.BranchRequest{Branch: "new", Base: "main", From: from, Yes: true}
}
