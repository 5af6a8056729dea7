package cli

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/docker/cli/cli/command"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/scenario"
)

const greetPath = "scenarios/cli/greet.yaml"

// inScenarioRepository is inRepository, with a script and its scenario committed.
func inScenarioRepository(t *testing.T) gittest.Dir {
	t.Helper()
	repo := inRepository(t)
	repo.Commit("scripts/greet.sh", "echo Hello\n")
	repo.Commit(greetPath, "covers: scripts/greet.sh\ncommand: sh scripts/greet.sh\nexpect: {reply: Hello}\n")
	return repo
}

func TestScenariosThatCannotRun(t *testing.T) {
	repo := inScenarioRepository(t)
	assertRefused(t, "scenario run cli:great", `did you mean "cli:greet"`)

	repo.Write(greetPath, "command: echo ran\nexpect: {manual: Look at it}\n")
	assertHas(t, assertExits(t, exitFailed, "scenario run cli:greet", `"cli:greet" failed`),
		"asserts nothing", "Verification: fail  cli:greet  →  0 asserted, 1 failed, 0 unchecked")

	repo.Write(greetPath, "arms: {loud: {}, quiet: {}}\n")
	assertRefused(t, "scenario run cli:greet", "loud, quiet", "--arm")
	assertExits(t, exitFailed, "scenario run cli:greet --arm loud", "the gate no-mechanism")
	assertHas(t, succeeds(t, "scenario run --all --format json"), `"arm":"quiet","state":"skipped","gate":"no-mechanism"`)
	assertExits(t, exitFailed, "scenario run --all --strict", "the gate no-mechanism")

	assert.NilError(t, os.Remove(repo.Join(greetPath)))
	assertRefused(t, "scenario run --all", "no scenarios")
	assertNothingMade(t, repo)
}

func TestAVerdictThatAssertsNothingFailsOnlyWhenStrict(t *testing.T) {
	dockerCLI, err := command.NewDockerCli(command.WithOutputStream(io.Discard))
	assert.NilError(t, err)
	a, verdict := newApp(dockerCLI), scenario.Verdict{State: scenario.Unchecked}
	assert.Check(t, a.printVerdict(verdict, &scenarioOptions{}))
	assert.Check(t, cmp.ErrorContains(a.printVerdict(verdict, &scenarioOptions{strict: true}), "asserted nothing"))
}

func TestScenarioListAndCoverage(t *testing.T) {
	repo := inScenarioRepository(t)
	repo.Write("logo.svg", "<svg/>")
	assertHas(t, succeeds(t, "scenario list"), "cli:greet", "scripts/greet.sh")
	assertHas(t, succeeds(t, "scenario coverage"), "logo.svg", "should-be-asserted", greetPath)
	assertExits(t, exitFailed, "scenario coverage --strict", "1 item should be asserted")

	repo.Write("scenarios/exempt.yaml", "logo.svg: {reason: only a picture}\n")
	assertHas(t, succeeds(t, "scenario coverage --strict"), "only a picture")

	repo.Write("scenarios/exempt.yaml", "logo.svg: {}\ngone.txt: {reason: old}\nscripts/greet.sh: {reason: hard}\n")
	assertExits(t, exitFailed, "scenario coverage", "has no reason", "is not a watched item", "is asserted by a scenario")
}

func TestScenariosCoverTheClojureExample(t *testing.T) {
	example, err := filepath.Abs("../../examples/clojure")
	assert.NilError(t, err)
	repo := inRepository(t)
	assert.NilError(t, os.Remove(repo.Join("README.md")))
	assert.NilError(t, os.CopyFS(repo.Path, os.DirFS(example)))
	assertHas(t, succeeds(t, "scenario coverage --strict"), "scenarios/system/start.yaml")
}
