package cli

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

// assertExits checks a command's exit code, and that its message has each of the words. It returns the output.
func assertExits(t *testing.T, code int, line string, words ...string) string {
	t.Helper()
	result := sandbox(t, line)
	assert.Check(t, cmp.Equal(result.code, code), "%s: %s", line, result.stderr)
	assertHas(t, result.stderr, words...)
	return result.stdout
}

func TestBadUsageOfAgents(t *testing.T) {
	inRepository(t)
	for line, words := range map[string]string{
		"run":                                    "name a branch",
		"run topic --prompt x --iterations 0":    "--iterations must be 1 or more",
		"run topic --prompt x --agent cloud":     "claude",
		"run topic --prompt x --prompt-file y":   "either --prompt or --prompt-file",
		"run --issue 1 --label ready":            "either --issue or --label",
		"run --label ready --parallel 0":         "--parallel takes 1 or more",
		"run topic --label ready --parallel 2":   "and no branch",
		"login cloud":                            `unknown agent "cloud"; use claude`,
		"scenario run cli:greet --max-cost 0.01": "pass either a scenario",
	} {
		assertExits(t, exitUsage, line, words)
	}
}

func TestRunRefusesBeforeItMakesAnything(t *testing.T) {
	repo := inRepository(t)
	repo.Write("../large.md", strings.Repeat("x", 4<<20+1))
	assertRefused(t, "run topic --prompt=\t", "empty")
	assertRefused(t, "run topic --prompt-file missing.md", "missing.md")
	assertRefused(t, "run topic --prompt-file ../large.md", "4 MB")
	assertRefused(t, "run topic --prompt x --agent codex --max-cost 1", "does not report its cost")
	assertRefused(t, "run topic", "--prompt", "no remote")
	assertRefused(t, "run topic -y --prompt x --publish", "no remote")

	repo.Git("remote", "add", "origin", repo.Join("../origin.git"))
	assertRefused(t, "run --issue 1", "no known forge", "sandbox.yaml")
	assertRefused(t, "run topic -y --prompt x --wait", "--wait", "no known forge")
	assertNothingMade(t, repo)
}
