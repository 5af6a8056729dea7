package e2e

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/e2e/giteatest"
)

func testWaitForChecks(t *testing.T, h hosted) {
	h.startTopic()
	first := h.tip("topic")
	assertFails(t, h.sandbox("publish", "topic", "--wait", "--check-grace", "0s"), 0, "No check started")

	// The check starts late: after three polls that found none.
	polls := h.gate.count(isStatusPoll)
	wait := h.background("publish", "topic", "--wait")
	eventually(t, "the plugin has looked for checks", func() bool { return polls.Load() >= 3 })
	h.gate.open()
	h.setStatus(first, "failure", "expected 42, got 41")
	wait.expect(`check "tests" fails`)
	eventually(t, "the fix is pushed", func() bool { return h.remoteTip("topic") != first })
	fix := h.remoteTip("topic")
	h.setStatus(fix, "success", "")
	wait.expect("Green: 1 check passed")
	assert.Equal(t, wait.wait(), 0)
	assertContains(t, h.prompts("topic"), "expected 42, got 41")
	assert.Equal(t, h.git("rev-parse", fix+"^"), first)

	h.setStatus(fix, "pending", "")
	assertFails(t, h.sandbox("publish", "topic", "--wait", "--wait-timeout", "1ms"), 4, "tests", "--wait-timeout")
	h.setStatus(fix, "failure", "")
	assertFails(t, h.sandbox("publish", "topic", "--wait", "--fixes", "0"), 4, "tests", "--fixes", h.onlyPull().URL)
	assert.Equal(t, h.remoteTip("topic"), fix)
}

func testWaitForReviews(t *testing.T, h hosted) {
	output := h.must("run", "topic", "-y", "--publish", "--prompt", "> agent: echo one >code.txt")
	pull := h.onlyPull()
	assertContains(t, output, pull.URL)
	review := func(author giteatest.User, text string) {
		author.Call(t, "POST", h.api("/pulls/%d/reviews", pull.Number), giteatest.Object{
			"event": "COMMENT", "comments": []giteatest.Object{{"path": "code.txt", "new_position": 1, "body": text}},
		}, nil)
	}
	review(h.colleague, "Spell it as a digit")
	review(h.stranger, "Unwanted review")
	h.comment(h.bot, pull.Number, "The bot found a typo")
	h.comment(h.stranger, pull.Number, "Unwanted comment")

	h.must("publish", "topic", "--wait", "--check-grace", "0s")
	prompts, fix := h.prompts("topic"), h.remoteTip("topic")
	assertContains(t, prompts, "code.txt:1", "The bot found a typo")
	assert.Equal(t, strings.Count(prompts, "Spell it as a digit"), 1)
	assert.Check(t, !strings.Contains(prompts, "Unwanted"), prompts)

	h.must("publish", "topic", "--wait", "--check-grace", "0s")
	assert.Equal(t, h.remoteTip("topic"), fix, "the comments were handed over again")
}
