package e2e

import (
	"testing"

	"gotest.tools/v3/assert"
)

func TestScenarioProvisionThenVerify(t *testing.T) {
	t.Parallel()
	r := newScenarioRepo(t)
	assertFails(t, r.sandbox("scenario", "verify", "cli:greet"), 1, "scenario provision cli:greet")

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

func TestScenarioProvisionWaitsForARun(t *testing.T) {
	t.Parallel()
	r := newScenarioRepo(t)
	r.write(greetPath, "command: echo under way; until [ -e go-on ]; do sleep 0.1; done\nexpect: {paths: go-on}\n")
	run := r.background("scenario", "run", "cli:greet")
	run.expect("under way")
	provision := r.background("scenario", "provision", "cli:greet")
	provision.expect("Waiting for another")

	// The run may remove the sandbox before this command has returned.
	r.sandbox("exec", greetBranch, "--", "touch", "go-on")
	assert.Equal(t, run.wait(), 0)
	assert.Equal(t, provision.wait(), 0)
	r.sh(greetBranch, "test ! -e go-on")
}
