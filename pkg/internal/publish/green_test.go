package publish

import (
	"errors"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/incomplete"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest/workflowtest"
)

var someLimits = WaitLimits{Fixes: 1, Timeout: 10 * time.Second, Grace: 5 * time.Second}

func newPublishedTopic(t *testing.T) *topic {
	t.Helper()
	b := newTopic(t)
	b.work.Commit("change.txt", "ours")
	b.publish(Options{})
	return b
}

func oneCheck(state forge.CheckState) []forge.Check {
	return []forge.Check{{Name: "tests", State: state, Description: "expected 42, got 41"}}
}

func TestHowTheWaitEnds(t *testing.T) {
	t.Parallel()
	b := newPublishedTopic(t)
	b.fix = func() {}
	colleague := b.forge.Clone(t, "main")
	conflictingBase := colleague.Commit("change.txt", "theirs")
	colleague.Git("push")
	const url = "https://forge.test/pull/101"
	for name, c := range map[string]struct {
		check        forge.CheckState
		status       forge.MergeStatus
		fixes        int
		reason, says string // reason is empty for success
	}{
		"green":           {check: forge.Passed, says: "Green: 1 check passed."},
		"no checks":       {says: "No check started within 5s"},
		"always pending":  {check: forge.Pending, reason: "wait-timeout", says: "waiting for tests after 10s; run this again, or raise --wait-timeout"},
		"no fixes left":   {check: forge.Failed, reason: "fixes", says: `check "tests" fails after --fixes 0; see ` + url},
		"a fix of no use": {check: forge.Failed, fixes: 1, reason: "no-change", says: "the agent changed nothing"},
		"merged meanwhile": {
			check: forge.Pending, status: forge.MergeStatus{State: forge.Merged}, says: "has been merged",
		},
		"closed meanwhile": {
			check: forge.Pending, status: forge.MergeStatus{State: forge.Closed}, reason: "failed", says: "closed without merging",
		},
		"a conflict, with the checks passed": {
			check: forge.Passed, status: forge.MergeStatus{State: forge.Conflicting},
			reason: "merge-conflict", says: url + " conflicts with main after --fixes 0; run `git -C .worktrees/topic pull --no-rebase origin main`",
		},
		"a conflict that only a trial shows": {
			check: forge.Pending, status: forge.MergeStatus{State: forge.UndisclosedDraft, BaseCommit: conflictingBase},
			reason: "merge-conflict", says: "conflicts with main in change.txt",
		},
		"behind, and the agent does nothing": {
			status: forge.MergeStatus{State: forge.Mergeable, Behind: true}, fixes: 1,
			reason: "merge-conflict", says: "must catch up with main, and the agent changed nothing",
		},
		"an approval": {
			check: forge.Passed, status: forge.MergeStatus{State: forge.Mergeable, Blocked: true, Needs: []string{forge.NeedsApproval}},
			fixes: 1, reason: "needs-person", says: url + " mergeable; it needs an approval",
		},
		"a workflow that awaits permission": {
			check: forge.Held, status: forge.MergeStatus{State: forge.Mergeable, Blocked: true, Required: []string{"lint"}},
			fixes: 1, reason: "needs-person", says: `it needs someone to start check "tests"`,
		},
		"a rule without a name": {
			check: forge.Passed, status: forge.MergeStatus{State: forge.Mergeable, Blocked: true},
			reason: "needs-person", says: "a rule of main that the forge does not name",
		},
		"a required check never reports": {
			check: forge.Passed, status: forge.MergeStatus{State: forge.Mergeable, Required: []string{"lint"}},
			reason: "wait-timeout", says: `waiting for the required check "lint"`,
		},
		"a bot never reviews": {
			check: forge.Passed, status: forge.MergeStatus{State: forge.Mergeable, Reviewers: []forge.Reviewer{{Login: "review-bot"}}},
			reason: "wait-timeout", says: "waiting for the review of review-bot",
		},
		"a draft": {check: forge.Passed, status: forge.MergeStatus{State: forge.Mergeable, Draft: true}, says: "1 check passed. The pull request is a draft"},
		"the forge never says": {
			check: forge.Passed, status: forge.MergeStatus{State: forge.Undetermined}, reason: "wait-timeout", says: "still unknown whether",
		},
	} {
		b.forge.ChecksOf, b.forge.StatusOf = nil, nil
		if c.check != "" {
			b.forge.ChecksOf = func(string) []forge.Check { return oneCheck(c.check) }
		}
		if c.status.State != "" {
			b.forge.StatusOf = func(pull forge.Pull) forge.MergeStatus {
				c.status.Head, c.status.Base = pull.Head, pull.Base
				return c.status
			}
		}
		limits := someLimits
		limits.Fixes = c.fixes
		err := b.wait(limits)
		reason, said := "", b.Said()
		if err != nil {
			reason, said = "failed", err.Error()
		}
		if limit, atLimit := errors.AsType[*incomplete.Error](err); atLimit {
			reason = limit.Reason
		}
		assert.Check(t, cmp.Equal(reason, c.reason), name)
		assert.Check(t, cmp.Contains(said, c.says), name)
	}
	assert.Check(t, cmp.Len(b.prompts, 2))
}

func TestALateCheckAndReviewsAreHandedToTheAgentOnce(t *testing.T) {
	t.Parallel()
	b := newPublishedTopic(t)
	first, polls := b.work.Head(), 0
	b.fix = func() { b.work.Commit("change.txt", "fixed") }
	b.forge.ChecksOf = func(commit string) []forge.Check {
		switch polls++; {
		case polls <= 3:
			return nil
		case commit == first:
			return oneCheck(forge.Failed)
		}
		return oneCheck(forge.Passed)
	}
	b.forge.ReviewComments = []forge.Comment{
		{ID: "a", Author: "colleague", Path: "change.txt", Line: 1, Body: "Spell it as a digit"},
		{ID: "b", Author: workflowtest.Stranger, Body: "Unwanted review"},
	}
	b.forge.Conversations[101] = []forge.Comment{
		{ID: "c", Author: "review-bot[bot]", Body: "The bot found a typo"},
		{ID: "d", Author: "other-bot", Body: "Unwanted comment"},
	}

	assert.NilError(t, b.wait(someLimits))
	said := b.Said()
	assert.Check(t, cmp.Regexp(`(?s)Handing to the agent: check "tests" fails.*2 review comments.*Green: 1 check passed`, said))
	assert.Check(t, cmp.Equal(strings.Count(said, "Left out 2 comments by stranger"), 1), said)
	assert.Check(t, cmp.Contains(said, `bots: ["review-bot", "stranger", "other-bot"]`))
	assert.Check(t, cmp.Equal(b.forge.Remote.Git("rev-parse", "topic^"), first))
	assert.Assert(t, cmp.Len(b.prompts, 1))
	for _, words := range []string{"> expected 42, got 41", "on change.txt:1:\n\n> Spell it as a digit", "> The bot found a typo"} {
		assert.Check(t, cmp.Equal(strings.Count(b.prompts[0], words), 1), words)
	}
	assert.Check(t, !strings.Contains(b.prompts[0], "Unwanted"), b.prompts[0])

	assert.NilError(t, b.wait(someLimits))
	assert.Check(t, cmp.Len(b.prompts, 1), "the comments were handed over again")
}

func TestAQuickCheckDoesNotEndTheWaitForASlowOne(t *testing.T) {
	t.Parallel()
	b := newPublishedTopic(t)
	polls := 0
	b.forge.ChecksOf = func(string) []forge.Check {
		quick := []forge.Check{{Name: "title", State: forge.Passed}}
		if polls++; polls <= 3 {
			return quick
		}
		return append(quick, oneCheck(forge.Failed)...)
	}
	assert.ErrorContains(t, b.wait(WaitLimits{Timeout: time.Minute, Grace: 10 * time.Second}), `check "tests" fails`)
}

func TestTheAgentCatchesUpWithAFreshBase(t *testing.T) {
	t.Parallel()
	b := newPublishedTopic(t)
	colleague := b.forge.Clone(t, "main")
	b.forge.StatusOf = func(pull forge.Pull) forge.MergeStatus {
		isBehind := b.forge.Remote.Git("rev-list", "topic..main") != ""
		return forge.MergeStatus{State: forge.Mergeable, Head: pull.Head, Base: pull.Base, Behind: isBehind}
	}
	b.fix = func() {
		_, command, _ := strings.Cut(b.prompts[len(b.prompts)-1], "First run `git ")
		command, _, _ = strings.Cut(command, "`")
		b.work.Git(strings.Fields(command)...)
	}
	base := colleague.Commit("base.txt", "")
	colleague.Git("push")
	assert.NilError(t, b.wait(someLimits))
	assert.Check(t, cmp.Equal(b.forge.Remote.Git("rev-parse", "topic^"), base))

	// Once someone else has added to the branch, it is not rewritten.
	colleague.Commit("more.txt", "")
	colleague.Git("push")
	reviewer := b.forge.Clone(t, "topic")
	suggestion := reviewer.Commit("suggestion.txt", "")
	reviewer.Git("push")
	assert.NilError(t, b.wait(someLimits))
	assert.Check(t, cmp.Contains(b.prompts[1], "git merge origin/main"))
	assert.Check(t, cmp.Equal(b.forge.Remote.Git("rev-parse", "topic^"), suggestion))
}
