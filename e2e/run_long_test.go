//go:build long

package e2e

import (
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

func TestRunLimitsOfClaude(t *testing.T) {
	t.Parallel()
	r := newRepo(t).withModelKeys()
	r.start("topic")
	m := r.model("topic", step{Status: 429}, commitStep("After the limit"), completeStep())
	run := r.runAgent("topic", 0, "complete", "--iterations", "1")
	assertContains(t, run.View, "429")

	final := step{Status: 429, Headers: map[string]string{"x-should-retry": "false"}}
	m.script(commitStep("Before the limit"), final, commitStep("After the limit"), completeStep())
	run = r.runAgent("topic", 0, "complete", "--iterations", "1")
	assertContains(t, run.View, "hit a rate limit")
	assert.Check(t, cmp.Len(run.Commits, 2))

	m.script(commitStep("Before the stall"), step{Stall: true})
	r.runAgent("topic", 4, "idle-timeout", "--idle-timeout", "12s")
	assert.Equal(t, r.lastSubject("topic"), "Before the stall")

	m.script(step{Shell: "git commit --allow-empty -qm More", Forever: true})
	run = r.runAgent("topic", 4, "max-cost", "--max-cost", "0.01", "--model", "claude-sonnet-4-5")
	assert.Check(t, run.Cost >= 0.01 && run.Cost < 0.02, "it spent $%f", run.Cost)
}

func TestRunWithABadKeyOrNone(t *testing.T) {
	t.Parallel()
	r := newRepo(t).withModelURLs()
	r.start("topic")
	m := r.model("topic", step{Status: 401, Forever: true})
	for _, agent := range realAgents {
		t.Run(agent.name, func(t *testing.T) {
			r := r.during(t)
			flags := []string{"--agent", agent.name, "--model", agent.model, "--timeout", "90s"}
			assertContains(t, r.runAgent("topic", 1, "failed", flags...).View, "docker sandbox login "+agent.name)

			earlier := len(m.requests())
			assertContains(t, r.withModelKeys().runAgent("topic", 1, "failed", flags...).View, "docker sandbox login "+agent.name)
			assert.Check(t, len(m.requests()) <= earlier+3, "a bad key was retried more than twice")
			assert.Check(t, cmp.Len(r.agents("topic"), 0))
		})
	}
}
