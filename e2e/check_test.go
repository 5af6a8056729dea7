package e2e

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/icmd"
)

const allClear = "All changed items have paired scenario edits"

// checkReport is what `check --format json` promises to scripts.
type checkReport struct {
	Findings []struct{ Status, Item, Scenario string }
	Queued   []string
	Gate     string
	Verdict  *verdict
}

func TestCheckIsStaleThenAligned(t *testing.T) {
	t.Parallel()
	r := newScenarioRepo(t)
	r.write("docs/guide.md", "Documents are not watched.\n")
	assertContains(t, r.must("check"), "No watched changes since main")

	r.greetWith("Welcome")
	r.git("commit", "--all", "--message", "Welcome people")
	assertFails(t, r.sandbox("check", "--no-run", "--fail-on", "stale"), 1, "stale")
	stale := r.sandbox("check", "--fail-on", "fail")
	assertFails(t, stale, 1, `"fail"`)
	assertContains(t, stale.Stdout(), "STALE  "+greetScript+"  →  "+greetPath, "Verification: fail  cli:greet")
	assert.Check(t, !strings.Contains(stale.Stdout(), allClear))

	r.write(greetPath, strings.Replace(greetScenario, "Hello", "Welcome", 1))
	r.write("scenarios/cli/later.yaml", "covers: scripts\ncommand: exit 1\n")
	before := r.checkoutState()
	aligned := r.sandbox("check", "--fail-on", "stale,unmapped,fail").Assert(t, icmd.Success)
	assertContains(t, aligned.Stdout(), allClear, "ALIGNED  "+greetScript+"  →  "+greetPath,
		"Queued", "scenario provision cli:later", "Verification: pass  cli:greet  →  3 asserted, 0 failed, 0 unchecked")
	assert.Equal(t, strings.Count(aligned.Stdout(), "Verification:"), 1)
	assert.DeepEqual(t, r.checkoutState(), before)
	r.assertNoSandbox()
}

func TestCheckGuessesNothing(t *testing.T) {
	t.Parallel()
	r := newScenarioRepo(t)
	report := func(flags ...string) checkReport {
		t.Helper()
		return decode[checkReport](t, r.must(append([]string{"check", "--no-run", "--format", "json"}, flags...)...))
	}
	r.write("scripts/new.sh", "echo new\n")
	unmapped := r.sandbox("check", "--fail-on", "unmapped")
	assertFails(t, unmapped, 1, "--answer scripts/new.sh=none")
	assertContains(t, unmapped.Stdout(), "UNMAPPED  scripts/new.sh")
	assert.Check(t, !strings.Contains(unmapped.Stdout(), allClear))
	assert.Equal(t, report("--answer", "scripts/new.sh=none").Findings[0].Status, "NONE")
	assert.Equal(t, report("--answer", "scripts/new.sh=cli:greet").Findings[0].Scenario, greetPath)

	r.write(greetPath, "covers: scripts\narms: {loud: {command: echo A}, quiet: {command: echo a}}\n")
	assert.Equal(t, report().Gate, "no-mechanism")
	assert.Equal(t, report("--arm", "quiet").Gate, "")

	r.git("switch", "main")
	assertFails(t, r.sandbox("check"), 1, "On main", "feature branch")
	r.assertNoSandbox()
}
