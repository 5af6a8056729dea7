package bring_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bring"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

// Each set-up has a token, a hook, and two MCP servers with tokens of their own.
var setups = map[string]struct {
	instructions, settings, servers string
	plain, private                  files
}{
	"claude": {
		instructions: ".claude/CLAUDE.md", settings: ".claude/settings.json", servers: ".claude.json",
		plain: files{".claude/skills/a/SKILL.md": "skill", ".claude/commands/b.md": "command", ".claude/agents/c.md": "subagent"},
		private: files{
			".claude/settings.json": `{"model": "my-model", "env": {"ANTHROPIC_AUTH_TOKEN": "secret-token"},
				"apiKeyHelper": "echo secret-helper", "permissions": {"allow": ["Bash(curl secret-rule)"]},
				"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "my-hook"}]}]}}`,
			".claude.json": `{"primaryApiKey": "secret-key", "mcpServers": {"other": {"env": {"TOKEN": "secret-other"}}},
				"projects": {"/code/shop": {"mcpServers": {"git.hub": {"env": {"TOKEN": "named-token"}}}}}}`,
			".claude/.credentials.json": "secret-login", ".claude/history.jsonl": "secret-history",
		},
	},
	"codex": {
		instructions: ".codex/AGENTS.md", settings: ".codex/config.toml", servers: ".codex/config.toml",
		plain: files{".agents/skills/a/SKILL.md": "skill", ".codex/prompts/b.md": "command", ".codex/agents/c.toml": "name = 'c'"},
		private: files{".codex/auth.json": "secret-login", ".codex/skills/.system/x/SKILL.md": "secret-own", ".codex/config.toml": `
			model = "my-model"
			notify = ["my-hook"]
			model_providers.mine.experimental_bearer_token = "secret-token"
			mcp_servers.other.env.TOKEN = "secret-other"
			mcp_servers."git.hub".http_headers.Authorization = "Bearer named-token"`},
	},
	"gemini": {
		instructions: ".gemini/GEMINI.md", settings: ".gemini/settings.json", servers: ".gemini/settings.json",
		plain: files{".gemini/skills/a/SKILL.md": "skill", ".gemini/commands/b.toml": "command", ".gemini/agents/c.md": "subagent"},
		private: files{".gemini/.env": "secret-token", ".gemini/settings.json": `{"model": {"name": "my-model"},
			"hooks": {"AfterAgent": [{"hooks": [{"command": "my-hook"}]}]}, "tools": {"callCommand": "secret-tool"},
			"mcpServers": {"other": {"env": {"TOKEN": "secret-other"}}, "git.hub": {"env": {"TOKEN": "named-token"}}}}`},
	},
	"opencode": {
		instructions: ".config/opencode/AGENTS.md", settings: ".config/opencode/opencode.json", servers: ".config/opencode/opencode.json",
		plain: files{".claude/skills/a/SKILL.md": "skill", ".config/opencode/command/b.md": "command", ".config/opencode/agents/c.md": "subagent"},
		private: files{".config/opencode/opencode.jsonc": `{"model": "my-model", // mine
			"plugin": ["my-hook"], "provider": {"x": {"options": {"apiKey": "secret-token"}}},
			"mcp": {"other": {"headers": {"TOKEN": "secret-other"}}, "git.hub": {"environment": {"TOKEN": "named-token"}}},}`},
	},
}

func TestEachAgentGetsOnlyWhatIsHarmlessOrNamed(t *testing.T) {
	for name, setup := range setups {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, setup.private)
			w.write(w.host, setup.plain)
			w.write(w.host, files{setup.instructions: "Be brief."})

			assert.Check(t, cmp.Regexp(`^Brought your instructions, 1 skill, 1 command, 1 subagent, 1 setting\. `+
				`Not brought: .*hooks.*MCP server git\.hub.*doctor`, w.start(name)))
			assert.Equal(t, w.instructions(setup.instructions), "Be brief.\n")
			for file, content := range setup.plain {
				w.assertHas(file, content)
			}
			w.assertHas(setup.settings, "my-model")
			w.assertNowhere("secret-", "named-token", "my-hook")

			w.commands = 0
			assert.Equal(t, w.start(name), "", "it is said once")
			assert.Equal(t, w.commands, 1)

			w.wanted = config.Bring{MCP: config.List{"git.hub"}, Hooks: true}
			assert.Check(t, cmp.Contains(w.start(name), "hooks, MCP server git.hub. Not brought"))
			w.assertHas(setup.settings, "my-hook")
			w.assertHas(setup.servers, "named-token")
			w.assertNowhere("secret-")

			w.wanted = config.Bring{Agent: new(config.Switch)}
			assert.Equal(t, w.start(name), "")
			assert.Equal(t, w.instructions(setup.instructions), "")
			w.assertNowhere("secret-", "named-token", "my-hook", "my-model", "SKILL.md", "subagent")
		})
	}
}

func TestHooksServersAndTokensInsideSkillsStayOnTheHost(t *testing.T) {
	w := newWorld(t, files{
		".claude/settings.json":         `{"env": {"DEPLOY_TOKEN": "secret-token", "MAX_THINKING_TOKENS": "12345678"}}`,
		".claude/CLAUDE.md":             "Use secret-token.\n",
		".claude/skills/a/run.sh":       "#!/bin/sh\r\ncurl secret-token 12345678\r\n",
		".claude/skills/a/.env":         "secret-file",
		".claude/skills/a/.env.example": "KEY=",
		".claude/skills/a/.git/config":  "secret-remote",
		".claude/skills/a/SKILL.md":     "---\r\nname: a\r\nhooks:\r\n  Stop:\r\n\r\n    - command: my-hook\r\ndescription: b: c\r\n---\r\nhooks: are fine here\r\n",
		".claude/agents/c.md":           "---\nmcpServers:\n- db:\n    env: {PASSWORD: secret-db}\nname: c\n---\nText\n",
		".claude/agents/d.md":           "---\nmcpServers: [github]\n---\n",
		".codex/agents/e.toml":          "name = 'e'\n[mcp_servers.db]\ncommand = 'secret-db'\n",
	})
	assert.Check(t, cmp.Contains(w.start("claude"), "~/.claude/skills/a/.env"))
	w.start("codex")
	w.assertNowhere("secret-", "my-hook")
	w.assertHas(".claude/skills/a/SKILL.md", "name: a\r\ndescription: b: c\r\n---\r\nhooks: are fine here")
	w.assertHas(".claude/skills/a/run.sh", "#!/bin/sh\ncurl [hidden] 12345678\n")
	w.assertHas(".claude/skills/a/.env.example")
	w.assertHas(".claude/agents/c.md", "---\nname: c\n---\nText")
	w.assertHas(".claude/agents/d.md", "mcpServers: [github]")
	w.assertHas(".claude/settings.json", "MAX_THINKING_TOKENS")
	w.assertHas(".codex/agents/e.toml", "name")
	info, err := os.Stat(filepath.Join(w.inside, ".claude/skills/a/run.sh"))
	assert.NilError(t, err)
	assert.Check(t, info.Mode()&0o100 != 0)

	w.wanted = config.Bring{MCP: config.List{"db"}, Hooks: true, Files: config.HomeFiles{".claude/skills/a/.env"}}
	w.deliver(bring.Files(w.wanted))
	assert.Check(t, !strings.Contains(w.start("claude"), ".env"))
	w.assertHas(".claude/skills/a/SKILL.md", "my-hook")
	w.assertHas(".claude/agents/c.md", "secret-db")
	w.assertHas(".claude/skills/a/.env", "secret-file")
}

func TestLinksAreFollowedUnlessACheckoutLeadsThemElsewhere(t *testing.T) {
	w := newWorld(t, files{
		"code/rules.md": "Be brief.", "code/skills/a/SKILL.md": "a", "code/other/SKILL.md": "b",
		"code/tool.py": "tool", ".ssh/work": "secret-key",
	})
	w.link("code/rules.md", ".claude/CLAUDE.md")
	w.link("code/skills", ".claude/skills")
	w.link("code/other", "code/skills/b")
	w.link("code/skills/a", "code/skills/a/loop")
	w.link(".ssh/work", "code/skills/a/notes.txt")
	w.link(".ssh", "code/skills/c")
	w.link("code/tool.py", ".claude/commands/d/tool.py")
	w.link("gone", ".claude/commands/e.md")
	said := w.start("claude")
	assert.Equal(t, w.instructions(".claude/CLAUDE.md"), "Be brief.\n")
	w.assertHas(".claude/skills/a/SKILL.md", "a")
	w.assertHas(".claude/skills/b/SKILL.md", "b")
	w.assertHas(".claude/commands/d/tool.py", "tool")
	w.assertNowhere("secret-", "loop")
	assert.Check(t, cmp.Contains(said, "Not brought: ~/.claude/skills/a/notes.txt, ~/.claude/skills/c;"))
	assert.Check(t, cmp.Contains(said, "~/.claude/commands/e.md is not brought: it is a link that leads nowhere"))
}

func TestFilesThatTheSetupNamesComeWithTheirPathsRewritten(t *testing.T) {
	w := newWorld(t, files{
		"moved/RTK.md": "see @more/deep.md", "moved/more/deep.md": "deep @../RTK.md", "notes/style.md": "style",
		"moved/line.sh": "status", "moved/private.md": "secret-denied", ".aws/credentials": "secret-key",
	})
	moved := filepath.Join(w.host, "moved")
	t.Setenv("CLAUDE_CONFIG_DIR", moved)
	w.write(moved, files{
		"CLAUDE.md":     "@RTK.md, @" + w.host + "/notes/style.md and @~/.aws/credentials\n",
		"settings.json": `{"statusLine": {"command": "sh ` + moved + `/line.sh"}, "permissions": {"deny": ["Read(~/.claude/private.md)"]}}`,
	})
	w.wanted.Hooks = true
	w.start("claude")
	assert.Equal(t, w.instructions(".claude/CLAUDE.md"), "@RTK.md, @~/notes/style.md and @~/.aws/credentials\n")
	w.assertHas(".claude/more/deep.md", "deep")
	w.assertHas("notes/style.md", "style")
	w.assertHas(".claude/line.sh", "status")
	w.assertHas(".claude/settings.json", "sh /home/sandbox/.claude/line.sh", "Read(~/.claude/private.md)")
	w.assertNowhere("secret-", w.host)
}

func TestFilesReadTheSameHoweverTheyWereSaved(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("Sé breve.\r\n")
	assert.NilError(t, err)
	w := newWorld(t, files{
		".gemini/GEMINI.md": utf16, ".gemini/AGENTS.md": "more",
		".gemini/settings.json":         "\ufeff{\"context\": {\"fileName\": \"AGENTS.md\"},\r\n} // mine",
		".gemini/commands/-a $(b).toml": "", ".gemini/skills/a/logo.png": "\xff\x00\n\xfe",
	})
	w.start("gemini")
	assert.Equal(t, w.instructions(".gemini/GEMINI.md"), "Sé breve.\n")
	w.assertHas(".gemini/settings.json", `"AGENTS.md"`, `"GEMINI.md"`)
	w.assertHas(".gemini/AGENTS.md", "more")
	w.assertHas(".gemini/commands/-a $(b).toml")
	assert.Equal(t, w.all()[".gemini/skills/a/logo.png"], "\xff\x00\n\xfe")
}

func TestAFaultKeepsOnlyItsOwnPartOut(t *testing.T) {
	w := newWorld(t, files{
		".claude/settings.json": `{"model": "my-model"}`, ".claude/skills/big/SKILL.md": "big",
		".claude/skills/big/data": "", ".claude/skills/small/SKILL.md": "small", ".inputrc": "set bell-style none",
	})
	assert.NilError(t, os.Truncate(filepath.Join(w.host, ".claude/skills/big/data"), 1<<30))
	assert.Check(t, cmp.Contains(w.start("claude"), "~/.claude/skills/big is not brought: data is larger than the limit of 16 MB"))
	w.assertHas(".claude/skills/small/SKILL.md")
	w.assertNowhere("skills/big")

	w.write(w.host, files{".claude/settings.json": "{\n\"model\" 1}"})
	assert.Check(t, cmp.Contains(w.start("claude"), "~/.claude/settings.json is not brought: line 2"))
	w.assertHas(".claude/settings.json", "my-model")

	said := w.deliver(bring.Files(config.Bring{Files: config.HomeFiles{".vimrc", ".inputrc"}}))
	assert.Check(t, cmp.Regexp(`(?s)Brought your ~/\.inputrc.*~/\.vimrc is not brought: .*correct bring\.files`, said))
}
