package forge_test

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge/forgetest"
)

func TestTheFailedPartOfALogIsKept(t *testing.T) {
	const exit = "##[error]Process completed with exit code 1.\n"
	chatter := strings.Repeat("LOG:  checkpoint starting\n", forge.MaxLog)
	timed := func(log string) (with string) {
		for line := range strings.Lines(log) {
			with += "2026-01-02T03:04:05.6789012Z " + line
		}
		return "\ufeff" + with
	}
	for name, c := range map[string]struct{ log, want string }{
		"GitHub, with a service": {
			timed("\x1b[31mexpected 42\x1b[0m\r\n"+exit+"Post job cleanup.\nPrint service container logs: db\n") + chatter,
			"expected 42\n" + exit,
		},
		"several errors in a step": {
			"##[error]a.go:1\ncontext\n##[error]b.go:2\n" + exit + "##[group]Run upload\n" + chatter,
			"##[error]a.go:1\ncontext\n##[error]b.go:2\n" + exit,
		},
		"a step that may fail comes first": {
			"lint\n" + exit + "##[group]Run test\nexpected 42\n" + exit, "lint\n" + exit + "##[group]Run test\nexpected 42\n" + exit,
		},
		"GitLab": {
			"2026-01-02T03:04:05.678901Z 01O 10%\r100%\nexpected 42\nsection_end:17:step_script\r\x1b[0K\n" + chatter +
				"\x1b[31;1mERROR: Job failed: exit code 1\n",
			"100%\nexpected 42\nERROR: Job failed: exit code 1\n",
		},
		"Gitea": {
			timed("expected 42\n  ❌  Failure - Main test\n⭐ Run Post checkout\n") + chatter, "expected 42\n  ❌  Failure - Main test\n",
		},
		"one long line": {strings.Repeat("é", 10*forge.MaxLog) + "end", strings.Repeat("é", forge.MaxLog/2-2) + "end"},
	} {
		assert.Check(t, cmp.Equal(forgetest.Must(forge.FailedPart(strings.NewReader(c.log)))(t), c.want), name)
	}

	flood := forgetest.Must(forge.FailedPart(strings.NewReader(chatter + "the cause\n##[error]first\n" + chatter + exit)))(t)
	assert.Check(t, len(flood) <= forge.MaxLog)
	assert.Check(t, cmp.Contains(flood, "the cause\n##[error]first\n"))
}
