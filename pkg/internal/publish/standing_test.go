package publish

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
)

// checksIn reads NAME:STATE pairs. A name that ends in ? is optional.
func checksIn(pairs string) (checks []forge.Check) {
	for pair := range strings.FieldsSeq(pairs) {
		name, state, _ := strings.Cut(pair, ":")
		checks = append(checks, forge.Check{Name: strings.TrimSuffix(name, "?"), State: forge.CheckState(state), Optional: strings.HasSuffix(name, "?")})
	}
	return checks
}

func TestJudgeSortsChecksAndNamesWhatIsAwaited(t *testing.T) {
	for name, c := range map[string]struct {
		checks, earlier, required string
		inGrace                   bool
		reviewer                  forge.Reviewer
		awaited                   string
		failed, held, ignored     int
	}{
		"none yet":                   {inGrace: true, awaited: firstCheck},
		"none at all":                {},
		"pending":                    {checks: "lint:passed test:pending", awaited: "test"},
		"passed early":               {checks: "lint:passed", inGrace: true, awaited: moreChecks},
		"failed early":               {checks: "lint:passed test:failed", inGrace: true, failed: 1},
		"all are back after a fix":   {checks: "test:passed", earlier: "test:failed", inGrace: true},
		"late, and passed before":    {checks: "test:failed", earlier: "lint:passed", inGrace: true, awaited: "lint", failed: 1},
		"missing, and passed before": {checks: "test:passed", earlier: "lint:passed"},
		"missing, and failed before": {checks: "lint:passed", earlier: "test:failed", awaited: "test"},
		"required and missing":       {checks: "lint:passed", required: "test", awaited: `the required check "test"`},
		"required by a pattern":      {checks: "ci/unit/go:passed", required: "ci/*"},
		"a name with brackets":       {checks: "test[go]:passed", required: "test[go]"},
		"any is required":            {required: forge.AnyCheck, awaited: "a required check"},
		"required after a failure":   {checks: "build:failed", required: "test", failed: 1},
		"required after permission":  {checks: "ci:held", earlier: "test:failed", required: "test", held: 1},
		"optional":                   {checks: "deploy?:held flaky?:failed", required: forge.AnyCheck, ignored: 2},
		"optional, but required":     {checks: "deploy?:held", required: "deploy", held: 1},
		"an app's review":            {reviewer: forge.Reviewer{Login: "app", IsBot: true}, awaited: "the review of app"},
		"a listed bot's review":      {reviewer: forge.Reviewer{Login: "Listed"}, awaited: "the review of Listed"},
		"a person's review":          {reviewer: forge.Reviewer{Login: "ada"}},
	} {
		now := judge(sighting{
			checks: checksIn(c.checks), earlier: checksIn(c.earlier), inGrace: c.inGrace, bots: []string{"listed"},
			status: forge.MergeStatus{Required: strings.Fields(c.required), Reviewers: []forge.Reviewer{c.reviewer}},
		})
		assert.Check(t, cmp.Equal(strings.Join(now.awaited, ", "), c.awaited), name)
		assert.Check(t, cmp.DeepEqual([]int{len(now.failed), len(now.held), len(now.ignored)}, []int{c.failed, c.held, c.ignored}), name)
	}
}

func TestCopilotsTwoLoginsAreOne(t *testing.T) {
	for _, listed := range []string{"Copilot", "copilot", copilot, copilot + "[bot]"} {
		assert.Check(t, isListed([]string{listed}, "Copilot") && isListed([]string{listed}, copilot+"[bot]"), listed)
	}
	assert.Check(t, !isListed([]string{"Copilot"}, copilot), "anyone could have that login")
	assert.Check(t, cmp.Contains(leftOutNotice([]string{copilot + "[bot]", "Copilot"}, nil), `bots: ["`+copilot+`[bot]"]`))
}
