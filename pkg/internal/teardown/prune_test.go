package teardown_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/teardown"
)

// candidates checks what prune would remove. It leaves out stale claims, as all tests share the registry.
func candidates(t *testing.T, w *sandboxtest.World, want ...string) []teardown.Candidate {
	t.Helper()
	all, err := w.Operations().Remover.Candidates(t.Context())
	assert.NilError(t, err)
	all = slices.DeleteFunc(all, func(c teardown.Candidate) bool { return strings.HasPrefix(c.What, "the claim of") })
	assert.Assert(t, cmp.Len(all, len(want)))
	for i, candidate := range all {
		assert.Assert(t, cmp.Contains(candidate.What+": "+candidate.Reason, want[i]))
	}
	return all
}

// saveRef makes a ref of saved work that is some days old.
func saveRef(w *sandboxtest.World, id string, days int, commit string) string {
	when := time.Now().UTC().AddDate(0, 0, -days).Format("20060102-150405")
	ref := "refs/sandbox/" + id + "/saved/" + when + "-" + commit[:8] + "-stash"
	w.Repo.Git("update-ref", ref, commit)
	return ref
}

func TestPruneTakesOnlyAFinishedSandboxAndNeverForces(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, nil)
	sandbox := w.Start("topic", "")
	host := w.Worktree(sandbox)
	w.Stop("topic")
	commit := host.Commit("a", "a")
	candidates(t, w)

	w.Repo.Git("merge", "topic")
	host.Write("draft", "draft")
	merged := candidates(t, w, `sandbox "topic" with its data, worktree and branch: merged into main`)[0]
	err := merged.Remove(t.Context())
	assert.ErrorContains(t, err, "uncommitted work in draft")
	assert.ErrorContains(t, err, "use `docker sandbox clean --worktree topic`")
	assert.Equal(t, host.Read("draft"), "draft")

	w.Start("topic", "")
	assert.Equal(t, candidates(t, w, `sandbox "topic"`)[0].Command, "docker sandbox clean --worktree topic", "it is running")
	assert.ErrorContains(t, merged.Remove(t.Context()), "started or changed since it was listed")

	w.Stop("topic")
	w.Repo.Git("worktree", "remove", "--force", host.Path)
	gone := candidates(t, w, `sandbox "topic" with its data: its worktree is gone`)[0]
	assert.NilError(t, gone.Remove(t.Context()))
	assertRemoved(t, w, sandbox)
	assert.Equal(t, w.Repo.Git("rev-parse", "topic"), commit)
}

func TestPruneKeepsTheWorktreeOfADeletedBranch(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, nil)
	sandbox := w.Start("topic", "")
	w.Stop("topic")
	w.Worktree(sandbox).Git("switch", "--detach")
	w.Repo.Git("branch", "-D", "topic")

	gone := candidates(t, w, `sandbox "topic" with its data: its branch is gone`)[0]
	assert.NilError(t, gone.Remove(t.Context()))
	assertRemoved(t, w, sandbox)
	assert.Equal(t, w.Worktree(sandbox).Read("README.md"), "hello\n")
}

func TestPruneKeepsASandboxWhoseWorktreeHasMoved(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, nil)
	w.Start("a", "")
	w.Stop("a")
	w.Repo.Git("branch", "--move", "a", "b")
	w.Repo.Git("worktree", "move", ".worktrees/a", ".worktrees/b")
	candidates(t, w)
}

func TestPruneSavesAgainWhatExpiresWhileASandboxHoldsIt(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, nil)
	sandbox := w.Start("topic", config.Copy)
	w.Inside(sandbox).Write("README.md", "stashed")
	w.Inside(sandbox).Git("stash")
	w.Stop("topic")
	stash := w.Saved(sandbox)[0]
	w.Repo.Git("update-ref", "-d", stash.Ref)
	old := saveRef(w, sandbox.ID, 91, string(stash.Commit))
	w.Repo.Git("worktree", "remove", sandbox.Worktree())

	for _, candidate := range candidates(t, w, "saved work "+old, `sandbox "topic"`) {
		assert.NilError(t, candidate.Remove(t.Context()))
	}
	assertRemoved(t, w, sandbox)
	assert.DeepEqual(t, savedReadmes(w, sandbox), []string{"stashed"})
}

func TestPruneExpiresAfter90Days(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, nil)
	old, recent := saveRef(w, "old", 91, w.Repo.Head()), saveRef(w, "recent", 89, w.Repo.Head())
	const oldLog, recentLog = ".git/sandbox/logs/old.log", ".git/sandbox/logs/recent.log"
	for name, days := range map[string]int{oldLog: 91, recentLog: 89} {
		w.Repo.Write(name, "text")
		assert.NilError(t, os.Chtimes(w.Repo.Join(name), time.Time{}, time.Now().AddDate(0, 0, -days)))
	}

	expired := candidates(t, w, "saved work "+old, "old.log")
	assert.Assert(t, exists(w.Repo.Join(oldLog)), "listing removes nothing")
	for _, candidate := range expired {
		assert.NilError(t, candidate.Remove(t.Context()))
	}
	assert.Equal(t, w.Repo.Git("for-each-ref", "--format=%(refname)", "refs/sandbox"), recent)
	assert.Assert(t, !exists(w.Repo.Join(oldLog)) && exists(w.Repo.Join(recentLog)))
}

func TestADamagedRecordIsListedAndPassedOverBesideAWholeOne(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, nil)
	damaged := w.Start("topic", "")
	w.Start("other", "")
	gittest.Dir{T: t, Path: damaged.Dir()}.Write("state.json", "")

	listed := list(t, w)
	assert.Assert(t, cmp.Len(listed, 2))
	assert.Equal(t, listed[0].State, "running")
	assert.Equal(t, listed[1].Branch+" "+listed[1].State, "topic damaged")
	assert.Check(t, cmp.Contains(listed[1].Problem, "state.json is damaged; `docker sandbox start -d topic` rebuilds it"))
	candidates(t, w)
	assert.Check(t, cmp.Contains(w.Said(), `passing over sandbox "topic"`))
}

func TestTheQuickSurveyPassesOverNoMergedSandbox(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, map[string]string{"shared": "1\n2\n3\n4\n5\n6\n7\n8\n"})
	hosts, ids := map[string]gittest.Dir{}, map[string]string{}
	for _, branch := range []string{"caught-up", "fast-forwarded", "merged", "own-file", "rebased", "same-file", "squashed", "untouched"} {
		sandbox := w.Start(branch, "")
		hosts[branch], ids[sandbox.ID] = w.Worktree(sandbox), branch
		if branch != "untouched" {
			hosts[branch].Commit(branch, branch)
		}
	}
	w.Repo.Git("merge", "fast-forwarded")
	w.Repo.Git("merge", "--no-edit", "merged")
	w.Repo.Git("cherry-pick", "rebased")
	hosts["squashed"].Commit("squashed", "more")
	w.Repo.Git("merge", "--squash", "squashed")
	w.Repo.Git("commit", "--message", "Squashed")
	w.Repo.Commit("shared", "one\n2\n3\n4\n5\n6\n7\n8\n")
	w.Repo.Commit("squashed", "edited since")
	hosts["same-file"].Commit("shared", "1\n2\n3\n4\n5\n6\n7\neight\n")
	hosts["caught-up"].Git("merge", "--no-edit", "main")

	candidates(t, w, `"fast-forwarded"`, `"merged"`, `"rebased"`, `"squashed"`)
	ops := w.Operations()
	unfinished, err := ops.Host.PlainlyUnfinished(t.Context(), ops.States.Stored(t.Context()))
	assert.NilError(t, err)
	var plain []string
	for id := range unfinished {
		plain = append(plain, ids[id])
	}
	slices.Sort(plain)
	assert.DeepEqual(t, plain, []string{"caught-up", "own-file", "untouched"})
}
