//go:build long

package e2e

import (
	"encoding/json"
	"os"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

// agentScenario writes a scenario whose set-up serves the scripted API from the workspace,
// since its sandbox does not exist before the run.
func (u user) agentScenario(arms string, steps ...step) user {
	u.t.Helper()
	script, err := json.Marshal(steps)
	assert.NilError(u.t, err)
	assert.NilError(u.t, os.CopyFS(u.path("model"), os.DirFS("testdata/model")))
	u.write("model/steps.json", string(script))
	u.write("scenarios/agent/work.yaml", `setup: |
  setsid node model/server.js </dev/null >/dev/null 2>&1 &
  until curl -fso /dev/null --data-binary @model/steps.json http://127.0.0.1:8080/script; do sleep 0.1; done
`+arms)
	return u.withModelKeys().with("ANTHROPIC_BASE_URL=http://workspace:8080")
}

func TestScenarioSweepWithClaudeAndABudget(t *testing.T) {
	t.Parallel()
	r := newScenarioRepo(t).agentScenario(`arms:
  first:
    prompt: Paint the shed
    expect:
      content: [{path: work.txt, pattern: ^Paint it$}]
      writeScope: work.txt
      commits: 1
      reply: The shed is painted
      maxTurns: 2
  second:
    prompt: Paint it again
    expect: {commits: 1}
  third:
    prompt: And again
    expect: {commits: 1}
`, commitStep("Paint it"), textStep("The shed is painted."))
	before := r.checkoutState()

	// Each step costs $0.0045, so the first arm fits, the second is cut short and the third never starts.
	all := r.verdicts(0, "run", "--all", "--max-cost", "0.012", "--model", "claude-sonnet-4-5", "--timeout", "90s")
	assert.Equal(t, len(all), 4)
	all[0].assertIs(t, "pass", 5, 0, 0)
	for _, gated := range all[1:3] {
		gated.assertIs(t, "skipped", 0, 0, 0)
		assert.Equal(t, gated.Gate, "cost")
	}
	assert.DeepEqual(t, []bool{all[0].Cost > 0, all[1].Cost > 0, all[2].Cost > 0}, []bool{true, true, false})
	assert.Equal(t, all[3].Target, "cli:greet")
	all[3].assertIs(t, "pass", 3, 0, 0)
	assert.DeepEqual(t, r.checkoutState(), before)
}

func TestScenarioThatHangs(t *testing.T) {
	t.Parallel()
	r := newScenarioRepo(t)
	r.write(greetPath, "command: sleep 600\nexpect: {paths: README.md}\n")
	hung := r.verdicts(1, "run", "cli:greet", "--timeout", "1s")[0]
	hung.assertIs(t, "fail", 1, 1, 0)
	assert.Check(t, cmp.Contains(hung.Results[0].Detail, "--timeout"))

	r.write(greetPath, "setup: echo under way; sleep 600\ncommand: echo ran\n")
	term := r.terminal("scenario", "run", "cli:greet")
	term.expect("under way")
	term.send(ctrlC)
	assert.Equal(t, term.wait(), 130)
	term.expect("setup failed")
	r.assertNoSandbox()
}

func TestScenarioOfTheClojureExample(t *testing.T) {
	t.Parallel()
	r := newClojureRepo(t)
	r.verdicts(0, "run", "system:start")[0].assertIs(t, "pass", 3, 0, 0)
}
