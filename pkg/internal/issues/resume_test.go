package issues

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/publish"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest/workflowtest"
)

func TestOneIssueFailsAndTheNextBatchTriesOnlyThat(t *testing.T) {
	t.Parallel()
	h := newHosted(t, forge.Issue{Title: "Hard"}, forge.Issue{Title: "Easy"})
	h.agents.Act = workflowtest.InTurn(func(c workflowtest.Call) error {
		fmt.Fprintln(c.Stderr, "error 42")
		return &engine.ExitError{Code: 1}
	}, commitPrompt, commitPrompt)

	outcomes := h.batch(t.Context(), publish.Options{}, "failed published")
	assert.Check(t, cmp.Equal(outcomes[0].Log, h.Repo.Join(".git/sandbox/logs/issue-1.log")))
	assert.Check(t, cmp.Contains(h.Repo.Read(".git/sandbox/logs/issue-1.log"), "error 42"))
	assert.Assert(t, cmp.Len(h.forge.PullRequests, 1))
	assert.Check(t, cmp.Equal(outcomes[1].URL, h.forge.PullRequests[0].URL))
	assert.Check(t, cmp.Equal(h.worktrees(), "issue-1"))

	again := h.batch(t.Context(), publish.Options{}, "published skipped")
	assert.Check(t, cmp.Equal(again[1].URL, outcomes[1].URL))
	assert.Check(t, cmp.Len(h.forge.PullRequests, 2))
	assert.Check(t, cmp.Equal(h.worktrees(), ""))
}

// Each batch stops one step further on than the last, so each also resumes.
func TestAnIssueGoesOnFromWhereItStopped(t *testing.T) {
	t.Parallel()
	h := newHosted(t, forge.Issue{Title: "A feature"})
	options := publish.Options{Wait: true, Limits: publish.WaitLimits{Timeout: time.Hour}}
	for _, step := range []struct {
		name    string
		arrange func(interrupt func())
		state   string
		message string
		rounds  int
		pushed  bool
		pulls   int
	}{
		{
			name: "the agent commits nothing", state: "failed", message: "made no commit", rounds: 1,
			arrange: func(func()) { h.agents.Act = workflowtest.InTurn(workflowtest.Call.Finish, commitPrompt) },
		},
		{
			name: "the push is refused", state: "failed", message: "the push failed", rounds: 1,
			arrange: func(func()) { h.forge.Remote.Git("config", "receive.maxInputSize", "1") },
		},
		{
			name: "the pull request is refused", state: "failed", message: "the branch is pushed, but", pushed: true,
			arrange: func(func()) {
				h.forge.Remote.Git("config", "--unset", "receive.maxInputSize")
				h.forge.CreateErr = errors.New("HTTP 403")
			},
		},
		{
			name: "the wait is interrupted", state: "interrupted", pushed: true, pulls: 1,
			arrange: func(interrupt func()) {
				h.forge.CreateErr = nil
				h.forge.ChecksOf = func(string) []forge.Check {
					interrupt()
					return []forge.Check{{State: forge.Pending}}
				}
			},
		},
		{name: "all is well", state: "green", pushed: true, pulls: 1, arrange: func(func()) { h.forge.ChecksOf = nil }},
	} {
		ctx, interrupt := context.WithCancel(t.Context())
		step.arrange(interrupt)
		outcome := h.batch(ctx, options, step.state)[0]
		interrupt()
		assert.Check(t, cmp.Contains(outcome.Error, step.message), step.name)
		assert.Check(t, cmp.Equal(outcome.Rounds, step.rounds), step.name)
		assert.Check(t, cmp.Equal(h.forge.Tip("issue-1") != "", step.pushed), step.name)
		assert.Check(t, cmp.Len(h.forge.PullRequests, step.pulls), step.name)
		assert.Check(t, cmp.Equal(outcome.URL != "", step.pulls > 0), step.name)
		assert.Check(t, cmp.Equal(h.worktrees() == "", step.state == "green"), step.name)
	}
}

func TestALaterBatchTakesUpItsOpenPullRequests(t *testing.T) {
	t.Parallel()
	h := newHosted(t, forge.Issue{Title: "Reviewed"}, forge.Issue{Title: "Unapproved"}, forge.Issue{Title: "A draft"})
	h.batch(t.Context(), publish.Options{}, "published published published")
	reviewer := h.forge.Clone(t, "issue-1")
	suggestion := reviewer.Commit("suggestion.txt", "")
	reviewer.Git("push")
	h.forge.Conversations[101] = []forge.Comment{{ID: "a", Author: "colleague", Body: "Spell it as a digit"}}
	h.forge.Conversations[102] = []forge.Comment{{ID: "b", Author: "other-bot", Body: "A typo"}}
	h.forge.StatusOf = func(pull forge.Pull) forge.MergeStatus {
		status := forge.MergeStatus{State: forge.Mergeable, Head: pull.Head, Base: pull.Base, Draft: pull.Number == 103}
		if pull.Number == 102 {
			status.Blocked, status.Needs = true, []string{forge.NeedsApproval}
		}
		return status
	}

	options := publish.Options{Wait: true, Limits: publish.WaitLimits{Fixes: 1, Timeout: time.Hour}}
	outcomes := h.batch(t.Context(), options, "green needs-person draft")
	assert.Check(t, cmp.Equal(outcomes[0].ShownState(), "green (no checks)"))
	assert.Check(t, cmp.Equal(h.forge.Remote.Git("rev-parse", "issue-1^"), suggestion))
	assert.Check(t, cmp.Contains(h.forge.Remote.Git("show", "issue-1:prompt.txt"), "> Spell it as a digit"))
	assert.Check(t, cmp.Contains(h.forge.PullRequests[0].Body, "Closes #1"))
	assert.Check(t, cmp.Contains(outcomes[1].Error, "it needs an approval"))
	assert.Check(t, cmp.Contains(fmt.Sprint(outcomes[1].Notices), "Left out 1 comment by other-bot"))
	assert.Check(t, cmp.Len(h.agents.Calls(), 4))
	assert.Check(t, cmp.Equal(h.worktrees(), ""))
}
