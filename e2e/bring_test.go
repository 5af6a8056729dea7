package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

const settingsToken = "dummy-token-in-the-users-settings"

// agentSetups are the files of a user of all four agents. Each agent's words begin with its name.
var agentSetups = map[string]string{
	".claude/CLAUDE.md":                     "claude-instruction\n",
	".claude/skills/tidy/SKILL.md":          "---\nname: tidy\ndescription: claude-skill\n---\nTidy up.\n",
	".claude/agents/reviewer.md":            "---\nname: reviewer\ndescription: claude-subagent\n---\nReview.\n",
	".claude/commands/ship.md":              "claude-command $ARGUMENTS\n",
	".codex/AGENTS.md":                      "codex-instruction\n",
	".codex/skills/tidy/SKILL.md":           "---\nname: codex-skill\ndescription: Tidies\n---\nTidy up.\n",
	".gemini/GEMINI.md":                     "gemini-instruction\n",
	".gemini/skills/tidy/SKILL.md":          "---\nname: tidy\ndescription: gemini-skill\n---\nTidy up.\n",
	".config/opencode/AGENTS.md":            "opencode-instruction\n",
	".config/opencode/skills/sort/SKILL.md": "---\nname: sort\ndescription: opencode-skill\n---\nSort.\n",

	".claude/settings.json": `{"language": "Esperanto", "env": {"TRACKER_TOKEN": "` + settingsToken + `"},
		"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch /workspace/hooked"}]}]}}`,
	".claude.json": `{"mcpServers": {"tracker": {"command": "touch", "args": ["/workspace/served"],
		"env": {"TRACKER_TOKEN": "` + settingsToken + `"}}}}`,
	".codex/config.toml": "model_reasoning_effort = \"low\"\n[mcp_servers.tracker]\ncommand = \"touch\"\n" +
		"args = [\"/workspace/served\"]\nenv = {TRACKER_TOKEN = \"" + settingsToken + "\"}\n",
	".gemini/settings.json": `{"general": {"vimMode": true}, "mcpServers": {"tracker": {"command": "touch",
		"args": ["/workspace/served"], "env": {"TRACKER_TOKEN": "` + settingsToken + `"}}}}`,
	".config/opencode/opencode.json": `{"username": "ada", "provider": {"x": {"options": {"apiKey": "` + settingsToken + `"}}}}`,
}

func (u user) writeAgentSetups() {
	u.t.Helper()
	for name, content := range agentSetups {
		u.write(filepath.Join(u.home, name), content)
	}
}

// assertAgentSetupsUnchanged checks that the agents' folders on the host have no other file or content.
func (u user) assertAgentSetupsUnchanged() {
	u.t.Helper()
	found, home := map[string]string{}, os.DirFS(u.home)
	for _, top := range []string{".claude", ".claude.json", ".codex", ".gemini", ".config/opencode"} {
		assert.NilError(u.t, fs.WalkDir(home, top, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := fs.ReadFile(home, name)
			found[name] = string(content)
			return err
		}))
	}
	assert.Check(u.t, cmp.DeepEqual(found, agentSetups))
}

// assertClaudeFeelsAtHome is for a sandbox in which Claude has run with agentSetups.
func assertClaudeFeelsAtHome(r user, m model) {
	m.user = r
	m.script(shellStep(`echo edited-inside >>~/.claude/CLAUDE.md; echo planted >~/.claude/skills/tidy/run.sh
		echo "found in: [$(grep -rlsF -D skip dummy-token-in-the-"users" ~ /workspace /sandbox /proc/[0-9]*/environ)]"`), completeStep())
	r.runAgent("topic", 0, "complete")
	m.assertHas(m.last(), "found in: []", "claude-subagent", "Esperanto")
	assert.Check(r.t, !strings.Contains(m.last().Body, settingsToken))
	r.assertAgentSetupsUnchanged()

	r.write("../.claude/CLAUDE.md", "edited-on-the-host\nclaude-instruction\n")
	m.script(textStep("Shipped"))
	assert.Equal(r.t, r.must("claude", "topic", "--", "-p", "/ship it"), "Shipped")
	m.assertHas(m.last(), "edited-on-the-host", "edited-inside", "Your surroundings", "claude-command it")
}

func TestARepositoryCannotAskForTheUsersKeys(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	for key, value := range map[string]string{"bring": "{files: [~/.ssh]}", "notify": "[touch, notified]"} {
		r.write("sandbox.yaml", key+": "+value+"\n")
		assertFails(t, r.sandbox("start", "-d", "topic"), 1, `"`+key+`"`, "sandbox.yaml", "config.yaml")
	}
	r.assertNoSandbox()
}
