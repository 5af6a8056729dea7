package e2e

import (
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

func TestScenarioRunsUncommittedWorkAndLeavesNoTrace(t *testing.T) {
	t.Parallel()
	r := newScenarioRepo(t)
	r.write("staged.txt", "staged\n")
	r.git("add", "staged.txt")
	r.write("untracked.txt", "untracked\n")
	r.write(greetPath, greetScenario+"  paths: [staged.txt, untracked.txt]\n  manual: It sounds friendly\n")
	before := r.checkoutState()

	r.verdicts(0, "run", "cli:greet")[0].assertIs(t, "pass", 5, 0, 1)
	assert.DeepEqual(t, r.checkoutState(), before)
	r.assertNoSandbox()

	r.greetWith("Goodbye")
	before = r.checkoutState()
	broken := r.sandbox("scenario", "run", "cli:greet")
	assertFails(t, broken, 1, `"cli:greet" failed`)
	assertContains(t, broken.Stdout(), "no match", "Verification: fail  cli:greet  →  5 asserted, 1 failed, 1 unchecked")
	assert.DeepEqual(t, r.checkoutState(), before)
	r.assertNoSandbox()
}

func TestScenarioWithoutExpectIsUnchecked(t *testing.T) {
	t.Parallel()
	r := newScenarioRepo(t)
	r.write(greetPath, "command: echo all tests pass\n")
	r.verdicts(0, "run", "cli:greet")[0].assertIs(t, "unchecked", 0, 0, 0)
	r.verdicts(1, "run", "cli:greet", "--strict")[0].assertIs(t, "unchecked", 0, 0, 0)
}

func TestScenarioThatHangsOrCannotBeSetUp(t *testing.T) {
	t.Parallel()
	r := newScenarioRepo(t)
	r.write(greetPath, "command: sleep 600\nexpect: {paths: README.md}\n")
	hung := r.verdicts(1, "run", "cli:greet", "--timeout", "1s")[0]
	hung.assertIs(t, "fail", 1, 1, 0)
	assert.Check(t, cmp.Contains(hung.Results[0].Detail, "--timeout"))

	r.write(greetPath, "setup: echo the last words; exit 3\ncommand: echo ran\n")
	assertFails(t, r.sandbox("scenario", "run", "cli:greet"), 1, "setup failed", "the last words")
	r.assertNoSandbox()
}

func TestScenarioRefusals(t *testing.T) {
	t.Parallel()
	r := newScenarioRepo(t)
	assertFails(t, r.sandbox("scenario", "run", "cli:great"), 1, `did you mean "cli:greet"`)

	r.git("branch", greetBranch)
	assertFails(t, r.sandbox("scenario", "run", "cli:greet"), 1, greetBranch, "rename it")
	assert.Equal(t, r.tip(greetBranch), r.tip("topic"))

	for expect, cause := range map[string]string{
		"{path: out}":          `did you mean "paths"`,
		`{reply: "("}`:         "missing closing )",
		"{manual: Look at it}": "asserts nothing",
	} {
		r.write(greetPath, "command: echo ran\nexpect: "+expect+"\n")
		unusable := r.verdicts(1, "run", "cli:greet")[0]
		unusable.assertIs(t, "fail", 0, 1, 0)
		assert.Check(t, cmp.Contains(unusable.Results[0].Detail, cause))
	}

	r.write(greetPath, "arms: {loud: {command: echo A}, quiet: {command: echo a}}\n")
	assertFails(t, r.sandbox("scenario", "run", "cli:greet"), 1, "loud, quiet", "--arm")
	r.git("rm", "--force", greetPath)
	assertFails(t, r.sandbox("scenario", "run", "--all"), 1, "no scenarios")
	r.assertNoSandbox()
}

func TestScenarioCensus(t *testing.T) {
	t.Parallel()
	r := newScenarioRepo(t)
	r.write("logo.svg", "<svg/>")
	assertContains(t, r.must("scenario", "list"), "cli:greet", greetScript)
	assertContains(t, r.must("scenario", "coverage"), "logo.svg", "should-be-asserted", greetPath)
	assertFails(t, r.sandbox("scenario", "coverage", "--strict"), 1, "1 item should be asserted")

	r.write("scenarios/exempt.yaml", "logo.svg: {reason: only a picture}\n")
	assertContains(t, r.must("scenario", "coverage", "--strict"), "only a picture")

	r.write("scenarios/exempt.yaml", "logo.svg: {}\ngone.txt: {reason: old}\n"+greetScript+": {reason: hard}\n")
	assertFails(t, r.sandbox("scenario", "coverage"), 1, "has no reason", "is not a watched item", "is asserted by a scenario")
}
