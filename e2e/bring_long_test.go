//go:build long

package e2e

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

func TestWhatIsNamedIsBrought(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"mount", "copy"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			u, _ := asUnknownUser(newUser(t))
			r := u.with("DOCKER_SANDBOX_HOME=" + u.path("state")).install().initRepo("app").withModelKeys()
			r.writeAgentSetups()
			r.write("../.inputrc", "set editing-mode vi\n")
			r.write("../state/config.yaml", "bring: {mcp: [tracker], hooks: true, files: [~/.inputrc]}\nenv: [GREETING=hello]\n")
			r.start("topic", "--mode", mode)
			assert.Equal(t, r.sh("topic", "cat ~/.inputrc; echo $GREETING"), "set editing-mode vi\nhello")
			assertContains(t, r.sandbox("doctor").Combined(), "~/.inputrc", "claude gets your instructions", "MCP server tracker")

			m := r.model("topic", shellStep("cat ~/.claude.json"), completeStep())
			run := r.runAgent("topic", 0, "complete")
			assert.Equal(t, r.sh("topic", "ls hooked served"), "hooked\nserved")
			m.assertHas(m.last(), settingsToken)
			assert.Check(t, !strings.Contains(run.View+r.read(run.Log), settingsToken), "the token was shown or logged")
			r.assertAgentSetupsUnchanged()

			r.write("../state/config.yaml", "bring: false\n")
			m.script(completeStep())
			r.runAgent("topic", 0, "complete")
			m.assertHas(m.last(), "Your surroundings")
			assert.Check(t, !strings.Contains(m.last().Body, "claude-instruction"))
			assert.Check(t, !strings.Contains(m.last().Body, "claude-skill"))
			assert.Check(t, cmp.Equal(r.sh("topic", "{ ls -A ~; cat ~/.claude.json; } | grep -c -e inputrc -e tracker || true"), "0"))

			// A file that does not load must not keep the user from their work.
			m.close()
			r.write("../state/config.yaml", "bring: [\n")
			assertFails(t, r.sandbox("start", "-d", "other"), 1, "config.yaml")
			assert.Equal(t, r.sh("topic", "echo here"), "here")
			r.must("stop", "topic")
			r.must("clean", "topic", "--force")
		})
	}
}
