package e2e

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/icmd"
)

const (
	greetScript   = "scripts/greet.sh"
	greetPath     = "scenarios/cli/greet.yaml"
	greetBranch   = "scenario/cli/greet"
	greetScenario = `covers: scripts/greet.sh
setup: echo Ada >name.txt
command: sh scripts/greet.sh
expect:
  content: [{path: out/greeting.txt, pattern: "^Hello, Ada$"}]
  writeScope: out
  reply: ^greeted$
`
)

// verdict is what `scenario run --format json` promises to scripts.
type verdict struct {
	Target, Arm, State, Gate    string
	Asserted, Failed, Unchecked int
	Results                     []struct{ Kind, Subject, State, Detail string }
	Cost                        float64
}

// newScenarioRepo has a script and its scenario on main, and is on the branch topic.
func newScenarioRepo(t *testing.T) user {
	t.Helper()
	r := newRepo(t)
	r.greetWith("Hello")
	r.write(greetPath, greetScenario)
	r.git("add", ".")
	r.git("commit", "--message", "Add a greeting")
	r.git("switch", "--create", "topic")
	return r
}

func (u user) greetWith(word string) {
	u.t.Helper()
	u.write(greetScript, `mkdir -p out; echo "`+word+`, $(cat name.txt)" >out/greeting.txt; echo greeted`+"\n")
}

// verdicts runs a scenario command, and checks its exit code.
func (u user) verdicts(code int, args ...string) (all []verdict) {
	u.t.Helper()
	result := u.sandbox(append([]string{"scenario", args[0], "--format", "json"}, args[1:]...)...)
	for line := range strings.Lines(result.Assert(u.t, icmd.Expected{ExitCode: code}).Stdout()) {
		all = append(all, decode[verdict](u.t, line))
	}
	assert.Assert(u.t, len(all) > 0, "no verdict: %s", result.Stderr())
	return all
}

func (v verdict) assertIs(t *testing.T, state string, asserted, failed, unchecked int) {
	t.Helper()
	assert.Check(t, cmp.Equal(v.State, state), "%+v", v)
	assert.Check(t, cmp.DeepEqual([]int{v.Asserted, v.Failed, v.Unchecked}, []int{asserted, failed, unchecked}), "%+v", v)
}

// checkoutState is all of the user's that a scenario must leave as it was.
func (u user) checkoutState() []string {
	u.t.Helper()
	return []string{
		u.git("for-each-ref"),
		u.git("status", "--porcelain", "--branch", "--ignored", "--untracked-files=all"),
		u.git("diff"),
		u.git("diff", "--cached"),
		u.git("worktree", "list"),
		u.git("config", "--local", "--list"),
	}
}
