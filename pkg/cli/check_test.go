package cli

import (
	"encoding/json"
	"os"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
)

func writeScript(t *testing.T, repo gittest.Dir, name, script string) {
	t.Helper()
	repo.Write(name, "#!/bin/sh\n"+script+"\n")
	assert.NilError(t, os.Chmod(repo.Join(name), 0o755))
}

// switchToFeature commits everything first. It also keeps check off the developer's clipboard.
func switchToFeature(t *testing.T, repo gittest.Dir) {
	t.Helper()
	writeScript(t, repo, "../bin/wl-copy", "cat >/dev/null")
	t.Setenv("PATH", repo.Join("../bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	repo.Git("add", "--all")
	repo.Git("commit", "--allow-empty", "--message", "Prepare")
	repo.Git("switch", "--create", "feature")
}

// checkReport is what `check --format json` promises to scripts.
type checkReport struct {
	Findings []struct{ Status, Item, Scenario string }
	Gate     string
	Verdict  struct{ State string }
}

func checkAsJSON(t *testing.T, flags string) (report checkReport) {
	t.Helper()
	assert.NilError(t, json.Unmarshal([]byte(succeeds(t, "check --format json "+flags)), &report))
	return report
}

func TestCheckGuessesNothing(t *testing.T) {
	repo := inScenarioRepository(t)
	assertRefused(t, "check", "On main", "feature branch")
	switchToFeature(t, repo)
	assertHas(t, succeeds(t, "check"), "No watched changes since main")

	repo.Write("scripts/new.sh", "echo new\n")
	assertHas(t, assertExits(t, exitFailed, "check --fail-on unmapped", "--answer scripts/new.sh=none"), "UNMAPPED  scripts/new.sh")
	assert.Check(t, cmp.Equal(checkAsJSON(t, "--no-run --answer scripts/new.sh=none").Findings[0].Status, "NONE"))
	assert.Check(t, cmp.Equal(checkAsJSON(t, "--no-run --answer scripts/new.sh=cli:greet").Findings[0].Scenario, greetPath))
	assertExits(t, exitFailed, "check --no-run --answer scripts/new.sh=cli:greet --fail-on stale", `failed on "stale"`)

	repo.Write(greetPath, "covers: scripts\narms: {loud: {command: echo A}, quiet: {command: echo a}}\n")
	assert.Check(t, cmp.Equal(checkAsJSON(t, "--no-run").Gate, "no-mechanism"))
	assert.Check(t, cmp.Equal(checkAsJSON(t, "--no-run --arm quiet --fail-on stale,unmapped,fail").Gate, ""))
}

func TestCheckReadsTheVerdictOfARepositorysOwnScript(t *testing.T) {
	repo := inRepository(t)
	writeScript(t, repo, "scripts/manage-sandbox.sh", `echo "manage $CANON_NON_INTERACTIVE $*" >>../calls`)
	writeScript(t, repo, "scripts/sandbox/run.sh", `echo "run $*" >>../calls; echo Provisioning; cat ../envelope`)
	repo.Write("scripts/sandbox/git/split.sh", "select_or_route_scenario small large\n")
	repo.Write("sandbox.yaml", "check: {layout: skills, prefix: canon}\n")
	switchToFeature(t, repo)
	repo.Write("claude/skills/git-split/SKILL.md", "")
	const check, strict = "check --run-scripts --arm large", "check --run-scripts --arm large --fail-on fail"

	assertHas(t, succeeds(t, "check --run-scripts"), "Verification: skipped  git:split  →  gate: no-mechanism")
	repo.Write("../envelope", "{\n  \"verdict\": {\"state\": \"unchecked\"}\n}\n")
	assertHas(t, succeeds(t, strict), "Verification: unchecked  git:split  →  0 asserted, 0 failed, 0 unchecked")
	assert.Equal(t, repo.Read("../calls"), "manage 1 git:split\nrun git:split /canon:git-split large\n")

	repo.Write("../envelope", `{"verdict": {"state": "fail", "asserted": 2, "failed": 1}}`)
	assertHas(t, assertExits(t, exitFailed, strict, `failed on "fail"`), "Verification: fail  git:split  →  2 asserted, 1 failed, 0 unchecked")
	assert.Check(t, cmp.Equal(checkAsJSON(t, "--run-scripts --arm large").Verdict.State, "fail"))

	repo.Write("../envelope", `{"result": "It all passed"}`)
	assertExits(t, exitFailed, check, "printed no JSON with a verdict")
}
