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
			reason: "merge-conflict", says: url + " conflicts with main; run `git -C .worktrees/topic pull --no-rebase origin main`",
		},
		"a conflict that only a trial shows": {
			check: forge.Pending, status: forge.MergeStatus{State: forge.UndisclosedDraft, BaseCommit: conflictingBase},
			reason: "merge-conflict", says: "conflicts with main in change.txt",
		},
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
	assert.Check(t, cmp.Len(b.prompts, 1))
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
	assert.Check(t, cmp.Regexp(`(?s)Handing to the agent: check "tests" fails.*2 review comments.*Green: 1 check passed`, b.Said()))
	assert.Check(t, cmp.Equal(b.forge.Remote.Git("rev-parse", "topic^"), first))
	assert.Assert(t, cmp.Len(b.prompts, 1))
	for _, words := range []string{"> expected 42, got 41", "on change.txt:1:\n\n> Spell it as a digit", "> The bot found a typo"} {
		assert.Check(t, cmp.Equal(strings.Count(b.prompts[0], words), 1), words)
	}
	assert.Check(t, !strings.Contains(b.prompts[0], "Unwanted"), b.prompts[0])

	assert.NilError(t, b.wait(someLimits))
	assert.Check(t, cmp.Len(b.prompts, 1), "the comments were handed over again")
}
