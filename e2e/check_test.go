package e2e

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

func TestCheckVerifiesOnlyTheFirstScenario(t *testing.T) {
	t.Parallel()
	r := newScenarioRepo(t)
	r.greetWith("Welcome")
	r.git("commit", "--all", "--message", "Welcome people")
	r.write("scenarios/cli/later.yaml", "covers: zeta.sh\ncommand: exit 1\n")
	r.write("zeta.sh", "")
	before := r.checkoutState()

	result := r.sandbox("check", "--fail-on", "fail")
	assertFails(t, result, 1, `failed on "fail"`)
	assertContains(t, result.Stdout(), "STALE  "+greetScript+"  →  "+greetPath, "ALIGNED  zeta.sh", "Queued", "scenario provision cli:later",
		"no match", "Verification: fail  cli:greet  →  3 asserted, 1 failed, 0 unchecked")
	assert.Equal(t, strings.Count(result.Stdout(), "Verification:"), 1)
	assert.DeepEqual(t, r.checkoutState(), before)
	r.assertNoSandbox()
}
