package teardown_test

import (
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/inventory"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/teardown"
)

func TestMain(m *testing.M) { os.Exit(gittest.Isolate(m.Run)) }

var (
	withWorktree = teardown.Options{Worktree: true}
	forced       = teardown.Options{Worktree: true, Force: true}
)

func list(t *testing.T, w *sandboxtest.World) []inventory.Info {
	t.Helper()
	infos, err := w.Operations().Lister.List(t.Context(), false)
	assert.NilError(t, err)
	return infos
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// assertRemoved checks that a sandbox has neither volumes nor a state folder.
func assertRemoved(t *testing.T, w *sandboxtest.World, sandbox state.Record) {
	t.Helper()
	volumes, err := w.Engine.Volumes(t.Context(), sandbox.Project)
	assert.NilError(t, err)
	assert.Check(t, cmp.Len(volumes, 0))
	assert.Check(t, !exists(sandbox.Dir()))
}

// savedReadmes returns what README.md holds in each piece of a sandbox's saved work.
func savedReadmes(w *sandboxtest.World, sandbox state.Record) (contents []string) {
	for _, saved := range w.Saved(sandbox) {
		contents = append(contents, w.Repo.Git("show", saved.Ref+":README.md"))
	}
	return contents
}

func TestCleanTakesInACommitBeforeItJudgesTheBranch(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, nil)
	sandbox := w.Start("topic", config.Mount)
	commit := w.Inside(sandbox).Commit("a", "a")

	assert.ErrorContains(t, w.Clean("topic", withWorktree), "1 commit that exists nowhere else")
	assert.Equal(t, w.Repo.Git("rev-parse", "topic"), commit)
	assert.DeepEqual(t, w.Running(sandbox), []string{"workspace"})

	w.Repo.Git("update-ref", "refs/remotes/origin/topic", commit)
	assert.NilError(t, w.Clean("topic", withWorktree))
	assertRemoved(t, w, sandbox)
	assert.Assert(t, !exists(sandbox.Worktree()))
	assert.Equal(t, w.Repo.Git("branch", "--list", "topic"), "")
}

func TestCleanSavesEditsThatGitOverlooks(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, nil)
	sandbox := w.Start("topic", config.Copy)
	inside, host := w.Inside(sandbox), w.Worktree(sandbox)
	inside.Git("update-index", "--skip-worktree", "README.md")
	inside.Write("README.md", "inside")
	host.Git("update-index", "--assume-unchanged", "README.md")
	host.Write("README.md", "outside")

	assert.NilError(t, w.Clean("topic", withWorktree))
	contents := savedReadmes(w, sandbox)
	assert.Check(t, cmp.Len(contents, 2))
	assert.Check(t, cmp.Contains(contents, "inside"))
	assert.Check(t, cmp.Contains(contents, "outside"))
	said := w.Said()
	for _, saved := range w.Saved(sandbox) {
		assert.Check(t, cmp.Contains(said, saved.Ref))
	}
}

func TestAWorktreeWithoutItsIndexKeepsItsWork(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, nil)
	host, index := w.Worktree(w.Start("topic", config.Copy)), w.Repo.Join(".git/worktrees/topic/index")
	host.Write("README.md", "edited")

	assert.NilError(t, os.Remove(index))
	assert.ErrorContains(t, w.Clean("topic", withWorktree), "uncommitted work in README.md")
	assert.NilError(t, os.Remove(index))
	w.Start("topic", "")
	assert.Equal(t, host.Git("status", "--porcelain"), " M README.md")
}

func TestCleanKeepsAWorktreeThatTheUserMade(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, nil)
	w.Repo.Git("worktree", "add", "-b", "topic", "../elsewhere")
	sandbox := w.Start("topic", "")
	assert.Equal(t, sandbox.Worktree(), w.Repo.Join("../elsewhere"))
	commit := w.Inside(sandbox).Commit("made.txt", "inside")

	assert.NilError(t, w.Clean("topic", forced))
	assertRemoved(t, w, sandbox)
	assert.Equal(t, w.Worktree(sandbox).Head(), commit)
	assert.Equal(t, w.Worktree(sandbox).Read("made.txt"), "inside")
}

func TestCleanKeepsAWorktreeThatAnotherSandboxUses(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, nil)
	first := w.Start("a", "")
	w.Worktree(first).Git("switch", "--create", "b")
	second := w.Start("b", "")

	assert.ErrorContains(t, w.Clean("a", withWorktree), `also the worktree of sandbox "b"`)
	assert.NilError(t, w.Clean("a", forced))
	assertRemoved(t, w, first)
	assert.Equal(t, w.Inside(second).Read("README.md"), "hello\n")
}

func TestTheOldNameOfARenamedBranchIsFreeAgain(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, nil)
	renamed := w.Start("a", "")
	w.Repo.Git("branch", "--move", "a", "b")
	assert.ErrorContains(t, w.Clean("a", forced), `its sandbox is now "b"`)
	w.Open("b") // as any command on it does, which stores the new name

	namesake := w.Start("a", "")
	assert.Equal(t, namesake.Worktree(), w.Repo.Join(".worktrees/a-2"))

	// Even with both records lost, neither sandbox is taken for the other.
	gittest.Dir{T: t, Path: renamed.Dir()}.Write("state.json", "")
	assert.NilError(t, os.RemoveAll(namesake.Dir()))
	assert.Equal(t, list(t, w)[0].Branch, "b")
	assert.NilError(t, w.Clean("a", teardown.Options{}))
	assertRemoved(t, w, namesake)
	assert.Equal(t, w.Inside(renamed).Head(), w.Repo.Head())
	assert.DeepEqual(t, w.Running(renamed), []string{"workspace"})

	// With no sandbox left, each worktree still goes with its own branch.
	assert.NilError(t, w.Clean("b", teardown.Options{}))
	assert.NilError(t, w.Clean("a", withWorktree))
	assert.Assert(t, !exists(namesake.Worktree()) && exists(renamed.Worktree()))
	assert.ErrorContains(t, w.Clean("a", forced), "has no sandbox")
	assert.NilError(t, w.Clean("b", forced))
	assert.Assert(t, !exists(w.Repo.Join(".worktrees")))
	assert.Equal(t, w.Repo.Git("branch", "--list", "a", "b"), "")
}

// withUnsyncedWork starts "topic" in copy mode and edits its README.md. It returns the state folder too.
func withUnsyncedWork(t *testing.T) (*sandboxtest.World, state.Record, gittest.Dir) {
	t.Helper()
	w := sandboxtest.New(t, nil)
	sandbox := w.Start("topic", config.Copy)
	w.Inside(sandbox).Commit("a", "a")
	w.Inside(sandbox).Write("README.md", "unsynced")
	assert.NilError(t, w.Engine.Down(t.Context(), sandbox.Project))
	return w, sandbox, gittest.Dir{T: t, Path: sandbox.Dir()}
}

func TestOnlyAForcedCleanTouchesASandboxOfANewerRelease(t *testing.T) {
	t.Parallel()
	const newer = `{"version": 99, "data": {}}`
	w, sandbox, folder := withUnsyncedWork(t)
	folder.Write("state.json", newer)
	folder.Write("sync.json", newer)

	assert.Assert(t, cmp.Contains(list(t, w)[0].Problem, "upgrade"))
	_, err := w.TryStart(start.Request{Branch: "topic", Yes: true})
	assert.ErrorContains(t, err, "upgrade")
	assert.ErrorContains(t, w.Clean("topic", teardown.Options{}), "upgrade")
	assert.Equal(t, folder.Read("state.json"), newer)

	assert.NilError(t, w.Clean("topic", teardown.Options{Force: true}))
	assertRemoved(t, w, sandbox)
	assert.DeepEqual(t, savedReadmes(w, sandbox), []string{"unsynced"})
	assert.Equal(t, w.Repo.Git("show", w.Saved(sandbox)[0].Ref+"^:a"), "a")
}

func TestCleanSavesTheWorkThoughTheRecordNamesTheOtherMode(t *testing.T) {
	t.Parallel()
	w, sandbox, folder := withUnsyncedWork(t)
	folder.Write("state.json", strings.Replace(folder.Read("state.json"), `"mode": "copy"`, `"mode": "mount"`, 1))
	assert.NilError(t, os.Remove(folder.Join("sync.json")))
	assert.Equal(t, list(t, w)[0].Mode, config.Mount)

	assert.NilError(t, w.Clean("topic", teardown.Options{}))
	assertRemoved(t, w, sandbox)
	assert.DeepEqual(t, savedReadmes(w, sandbox), []string{"unsynced"})
	assert.Equal(t, w.Repo.Git("show", w.Saved(sandbox)[0].Ref+"^:a"), "a")
}
