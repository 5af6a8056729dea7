package e2e

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

func TestScenarioRunsUncommittedWorkAndLeavesNoTrace(t *testing.T) {
	t.Parallel()
	r := newScenarioRepo(t)
	r.agentScript("sh " + greetScript)
	r.write("staged.txt", "staged\n")
	r.git("add", "staged.txt")
	r.write("untracked.txt", "untracked\n")
	byAgent := strings.Replace(greetScenario, "command: sh "+greetScript, "prompt: Greet Ada", 1)
	r.write(greetPath, byAgent+"  paths: [staged.txt, untracked.txt]\n  manual: It sounds friendly\n")
	before := r.checkoutState()

	r.verdicts(0, "run", "cli:greet")[0].assertIs(t, "pass", 5, 0, 1)
	assert.DeepEqual(t, r.checkoutState(), before)
	r.assertNoSandbox()
}

func TestScenarioProvisionThenVerify(t *testing.T) {
	t.Parallel()
	r := newScenarioRepo(t)
	r.must("scenario", "provision", "cli:greet")
	project := r.inspect(greetBranch).Project
	r.verdicts(1, "verify", "cli:greet")[0].assertIs(t, "fail", 2, 1, 1)
	r.sh(greetBranch, "sh "+greetScript)
	r.verdicts(0, "verify", "cli:greet")[0].assertIs(t, "pass", 2, 0, 1)

	r.must("clean", greetBranch)
	r.assertRemoved(project)
	assert.Equal(t, r.tip(greetBranch), "")
	assert.Equal(t, r.git("status", "--porcelain", "--ignored"), "")
}
