package e2e

import "testing"

func TestScenarioOfTheClojureExample(t *testing.T) {
	t.Parallel()
	r := newClojureRepo(t)
	r.must("scenario", "coverage", "--strict")
	r.verdicts(0, "run", "system:start")[0].assertIs(t, "pass", 3, 0, 0)
}
