package e2e

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

// realAgent is a CLI from npm, with a model that it knows.
type realAgent struct {
	name, model string
	reportsCost bool
}

var realAgents = []realAgent{
	{"claude", "claude-sonnet-4-5", true},
	{"codex", "scripted", false},
	{"gemini", "gemini-2.5-pro", false},
	{"opencode", "anthropic/claude-sonnet-4-5", true},
}

func TestRunWithEachAgent(t *testing.T) {
	t.Parallel()
	for _, agent := range realAgents {
		t.Run(agent.name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t).withModelKeys()
			r.start("topic")
			m := r.model("topic", shellStep("echo '"+completeSignal+"'; env | grep _API_KEY"), commitStep("Add the work"), completeStep())
			flags := []string{"--agent", agent.name, "--model", agent.model, "--timeout", "90s"}

			run := r.runAgent("topic", 0, "complete", slices.Concat(flags, []string{"--prompt", "Paint the shed"})...)
			assert.Equal(t, r.lastSubject("topic"), "Add the work")
			assert.Equal(t, r.git("diff", "--name-only", "main", "topic"), "work.txt")
			assert.Equal(t, r.sh("topic", "git status --porcelain --ignored"), "")
			assert.Check(t, cmp.Len(run.Commits, 1))
			assert.Check(t, cmp.DeepEqual([]int{run.Rounds, run.InputTokens, run.OutputTokens}, []int{1, 3000, 300}))
			assert.Check(t, cmp.Equal(run.Cost > 0, agent.reportsCost))
			assertContains(t, run.View, "git commit", "All done.")
			assertContains(t, r.read(run.Log), "All done.")
			assert.Check(t, !strings.Contains(r.read(run.Log)+run.View, modelKey), "the key was shown or logged")

			first := m.requests()[0]
			assert.Equal(t, first.Key, modelKey)
			assert.Check(t, strings.HasSuffix(agent.model, first.Model), "it asked for %s", first.Model)
			m.assertHas(first, "Paint the shed", "Your surroundings", "COMPLETE")

			m.script(step{Status: 401, Forever: true})
			run = r.runAgent("topic", 1, "failed", flags...)
			assertContains(t, run.View, "docker sandbox login "+agent.name)
			assert.Check(t, len(m.requests()) <= 3+3, "a bad key was retried more than twice")
			assert.Check(t, cmp.Len(r.agents("topic"), 0))
		})
	}
}

func TestRunWaitsOutARateLimit(t *testing.T) {
	t.Parallel()
	r := newRepo(t).withModelKeys()
	r.start("topic")
	final := step{Status: 429, Headers: map[string]string{"x-should-retry": "false"}}
	r.model("topic", commitStep("Before the limit"), final, commitStep("After the limit"), completeStep())

	run := r.runAgent("topic", 0, "complete", "--iterations", "1")
	assertContains(t, run.View, "hit a rate limit")
	assert.Check(t, cmp.Len(run.Commits, 2))
}

func TestRunLimitsOfClaude(t *testing.T) {
	t.Parallel()
	r := newRepo(t).withModelKeys()
	r.start("topic")
	m := r.model("topic", step{Status: 429}, commitStep("After the limit"), completeStep())
	run := r.runAgent("topic", 0, "complete", "--iterations", "1")
	assertContains(t, run.View, "429")

	m.script(commitStep("Before the stall"), step{Stall: true})
	r.runAgent("topic", 4, "idle-timeout", "--idle-timeout", "12s")
	assert.Equal(t, r.lastSubject("topic"), "Before the stall")

	m.script(step{Shell: "git commit --allow-empty -qm More", Forever: true})
	run = r.runAgent("topic", 4, "max-cost", "--max-cost", "0.01", "--model", "claude-sonnet-4-5")
	assert.Check(t, run.Cost >= 0.01 && run.Cost < 0.02, "it spent $%f", run.Cost)

	assertFails(t, r.sandbox("run", "topic", "--prompt", "x", "--agent", "codex", "--max-cost", "1"), 1, "does not report its cost")
}

func TestRunWithoutALogin(t *testing.T) {
	t.Parallel()
	r := newRepo(t).withModelURLs()
	r.start("topic")
	r.model("topic", step{Status: 401, Forever: true})
	for _, agent := range realAgents {
		t.Run(agent.name, func(t *testing.T) {
			r := r
			r.t = t
			run := r.runAgent("topic", 1, "failed", "--agent", agent.name, "--model", agent.model, "--timeout", "60s")
			assertContains(t, run.View, "docker sandbox login "+agent.name)
		})
	}
}

func TestAnAgentRunsAsAUserOtherThanRoot(t *testing.T) {
	t.Parallel()
	u, uid := asUnknownUser(newUser(t))
	r := u.install().initRepo("app").withModelKeys()
	r.start("topic")
	r.model("topic", commitStep("Add the work"), completeStep())
	r.runAgent("topic", 0, "complete", "--timeout", "3m")
	assert.Equal(t, r.lastSubject("topic"), "Add the work")
	assert.Equal(t, r.run("find", ".", "!", "-user", strconv.Itoa(uid)), "")
}
