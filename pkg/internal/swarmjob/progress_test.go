package swarmjob

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/issues"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/run"
)

func TestMain(m *testing.M) { os.Exit(gittest.Isolate(m.Run)) }

// node is one job's clone, and its hold on issue 1.
type node struct {
	gittest.Dir
	*progress
}

func newNode(t *testing.T, forge gittest.Dir) node {
	t.Helper()
	repo, err := git.Clone(t.Context(), forge.Path, "main", filepath.Join(t.TempDir(), "clone"))
	assert.NilError(t, err)
	p, err := readProgress(t.Context(), repo, 1)
	assert.NilError(t, err)
	return node{Dir: gittest.Dir{T: t, Path: repo.Root}, progress: p}
}

func (n node) push(t *testing.T, spent tally) error {
	t.Helper()
	work, err := gitsync.HostSnapshot(t.Context(), n.repo)
	assert.NilError(t, err)
	return n.save(t.Context(), work, spent)
}

func TestOnlyTheLastJobToClaimAnIssueCanPush(t *testing.T) {
	forge := gittest.Init(t, filepath.Join(t.TempDir(), "forge"))
	first, late := newNode(t, forge), newNode(t, forge)
	commit := first.Commit("done.txt", "done")
	first.Write("draft.txt", "draft")
	spent := tally{Order: "order", Task: "first", Rounds: 2, Cost: 1.5, Time: time.Minute}
	assert.NilError(t, first.push(t, spent))
	assert.ErrorIs(t, late.push(t, tally{Task: "late"}), ErrSuperseded)

	second := newNode(t, forge)
	assert.Equal(t, second.last.tally, spent)
	assert.Equal(t, second.last.work.Head, git.ID(commit))
	assert.Equal(t, second.Git("show", string(second.last.work.Work)+":draft.txt"), "draft")
	assert.Assert(t, !second.isAllIn(t.Context(), git.ID(commit)), "the draft is in no commit")
	assert.NilError(t, second.save(t.Context(), second.last.work, tally{Task: "second"}))
	assert.ErrorIs(t, first.push(t, spent), ErrSuperseded)
	assert.Assert(t, first.remove(t.Context()) != nil)

	assert.NilError(t, second.remove(t.Context()))
	assert.ErrorIs(t, first.push(t, spent), ErrSuperseded, "the issue is published, and its branch gone")
	assert.Equal(t, forge.Git("branch", "--list", "docker-sandbox/*"), "")
}

func TestAPushWhoseAnswerWasLostIsStillTheJobsOwn(t *testing.T) {
	forge := gittest.Init(t, filepath.Join(t.TempDir(), "forge"))
	job := newNode(t, forge)
	assert.NilError(t, job.push(t, tally{Task: "job"}))
	job.last = mark{}
	assert.NilError(t, job.push(t, tally{Task: "job", Rounds: 1}))

	job.Git("remote", "set-url", "origin", forge.Join("gone"))
	err := job.push(t, tally{Task: "job", Rounds: 2})
	assert.Assert(t, err != nil && !errors.Is(err, ErrSuperseded), "a forge that is out of reach has taken nothing over")
}

func TestARestartGetsTheLimitsThatAreLeft(t *testing.T) {
	task, err := tally{Rounds: 4, Cost: 1, Time: time.Minute}.after(run.Task{Iterations: 10, MaxCost: 3, Timeout: time.Hour})
	assert.NilError(t, err)
	assert.Equal(t, task, run.Task{Iterations: 6, MaxCost: 2, Timeout: 59 * time.Minute})
	_, err = tally{Cost: 3}.after(run.Task{MaxCost: 3})
	assert.Equal(t, run.ReasonOf(t.Context(), err), "max-cost")
}

func TestAReportIsOneLineOfALog(t *testing.T) {
	outcome := issues.Outcome{Issue: 1, State: "blocked"}
	outcome.Reply, outcome.Commits = strings.Repeat("<", 100_000), make([]git.Commit, 500)
	line := Report{Issue: 1, Outcome: &outcome}.line()
	assert.Assert(t, len(line) <= maxReport+1)
	var read Report
	assert.NilError(t, json.Unmarshal(line, &read))
	assert.Equal(t, read.Outcome.State, "blocked")
	assert.Assert(t, strings.Contains(read.Outcome.Notices[0], "shortened"))
}

func TestAnOrderThatNoSecretHoldsIsRefused(t *testing.T) {
	_, err := Order{Task: run.Task{Prompt: strings.Repeat("a", maxOrder)}, Keys: agent.Variables{}}.Encode()
	assert.ErrorContains(t, err, "holds 500 KB")
}

func TestAJanitorKnowsItsOwnTasksProjects(t *testing.T) {
	const task, other = "abcdefghijklmnopqrstuvwxy", "abcdefghijklmnozqrstuvwxy"
	project := names.Project(cloneDir(task), names.ID(cloneDir(task), "issue-1"))
	assert.Assert(t, strings.HasPrefix(project, projectPrefix(task)) && !strings.HasPrefix(project, projectPrefix(other)))
}
