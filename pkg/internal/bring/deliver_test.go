package bring_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bring"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

const claudeFile = ".claude/CLAUDE.md"

func TestInstructionsHaveTheEditsOfBothSides(t *testing.T) {
	replace := func(old, new string) func(string) string {
		return func(text string) string { return strings.Replace(text, old, new, 1) }
	}
	for name, c := range map[string]struct {
		inside     func(string) string
		host, want string
	}{
		"only the host":        {replace("", ""), "one\n2\nthree\n", "one\n2\nthree\n"},
		"added after our text": {func(text string) string { return text + "mine" }, "1\ntwo\nthree\n", "1\ntwo\nthree\nmine\n"},
		"both add at the end":  {replace("three\n", "three\nmine\n"), "one\ntwo\nthree\nfour\n", "one\ntwo\nthree\nfour\nmine\n"},
		"deleted inside":       {replace("one\n", ""), "one\ntwo\n3\n", "two\n3\n"},
		"the same line":        {replace("two", "mine"), "one\n2\nthree\n", "one\n2\nthree\nmine\n"},
		"rewritten inside":     {func(string) string { return "mine\n" }, "one\ntwo\nthree\n", "mine\n"},
		"our text edited":      {replace(briefing, "stale\n"), "one\ntwo\nthree\n", "one\ntwo\nthree\n"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{claudeFile: "one\ntwo\nthree\n"})
			w.start("claude")
			w.write(w.inside, files{claudeFile: c.inside(w.all()[claudeFile])})
			w.write(w.host, files{claudeFile: c.host})
			for range 2 {
				w.start("claude")
				assert.Equal(t, w.instructions(claudeFile), c.want)
			}
		})
	}
}

func TestTheBriefingOfAnEarlierReleaseIsReplaced(t *testing.T) {
	w := newWorld(t, files{claudeFile: "Be brief.\n"})
	w.write(w.inside, files{claudeFile: "# Your surroundings\n\nYou are in a container of a Docker sandbox. The code\n\n" +
		"    sandbox ps\n    sandbox exec SERVICE COMMAND...\n\nThese variables hold addresses: A_URL.\n- remember this\n"})
	w.start("claude")
	assert.Equal(t, w.instructions(claudeFile), "Be brief.\n- remember this\n")
}

func TestFilesFollowTheHostUnlessEditedInside(t *testing.T) {
	const dir = ".claude/commands/"
	w := newWorld(t, files{})
	for _, name := range []string{"changed", "edited", "both", "removed", "removed-edited", "deleted"} {
		w.write(w.host, files{dir + name: "first"})
	}
	w.start("claude")
	w.write(w.inside, files{dir + "edited": "mine", dir + "both": "mine", dir + "removed-edited": "mine", dir + "new": "mine"})
	w.write(w.host, files{dir + "changed": "second", dir + "both": "second"})
	assert.NilError(t, os.Remove(filepath.Join(w.inside, dir+"deleted")))
	assert.NilError(t, os.Remove(filepath.Join(w.host, dir+"removed")))
	assert.NilError(t, os.Remove(filepath.Join(w.host, dir+"removed-edited")))

	assert.Check(t, cmp.Contains(w.start("claude"), "in ~/.claude/commands/both (yours is beside it, as both.from-host)"))
	assert.Equal(t, w.start("claude"), "")
	got := files{}
	for name, content := range w.all() {
		if base, found := strings.CutPrefix(name, dir); found {
			got[base] = content
		}
	}
	assert.DeepEqual(t, got, files{
		"changed": "second", "edited": "mine", "both": "mine", "both.from-host": "second", "removed-edited": "mine", "new": "mine",
	})

	assert.NilError(t, os.RemoveAll(filepath.Join(w.inside, ".claude")))
	w.start("claude")
	w.assertHas(dir+"edited", "first")
}

func TestSettingsAreMergedKeyByKey(t *testing.T) {
	const name = ".codex/config.toml"
	w := newWorld(t, files{name: "model='a'\npersonality='a'\nweb_search='a'\nservice_tier='a'\nmcp_servers.db.env.KEY='named-token'"})
	w.wanted.MCP = config.List{"db"}
	w.start("codex")
	w.assertHas(name, "trust_level = 'trusted'", "named-token")
	edited := strings.NewReplacer("model = 'a'", "model = 'mine'\nown = 7", "personality = 'a'", "personality = 'mine'",
		"[mcp_servers.db]", "[mcp_servers.db]\nenabled = true")
	w.write(w.inside, files{name: edited.Replace(w.all()[name])})
	w.write(w.host, files{name: "model='a'\npersonality='b'\nweb_search='b'\nmcp_servers.db.env.KEY='named-token'"})
	w.wanted.MCP = nil

	assert.Check(t, cmp.Contains(w.start("codex"), "in personality in ~/.codex/config.toml."))
	w.assertHas(name, "model = 'mine'", "own = 7", "personality = 'mine'", "web_search = 'b'", "trust_level")
	w.assertNowhere("service_tier", "named-token")
}

func TestNamedFilesReplaceTheImagesAndGoWhenNoLongerNamed(t *testing.T) {
	w := newWorld(t, files{".bashrc": "mine", ".config/tool/a": "a", ".config/tool/id_rsa": "secret-key", ".npmrc": "named"})
	w.write(w.inside, files{".bashrc": "the image's"})
	w.deliver(bring.Files(config.Bring{Files: config.HomeFiles{".bashrc", ".config/tool", ".npmrc"}}))
	w.assertHas(".bashrc", "mine")
	w.assertHas(".bashrc.before-bring", "the image's")
	w.assertHas(".config/tool/a")
	w.assertHas(".npmrc")
	w.assertNowhere("secret-")

	w.start("claude")
	w.assertHas(".npmrc")
	w.deliver(bring.Files(config.Bring{}))
	w.assertNowhere(".npmrc", ".config/tool")
}

func TestADamagedReceiptLosesNothing(t *testing.T) {
	w := newWorld(t, files{claudeFile: "Be brief.\n", ".claude/commands/a.md": "first"})
	w.start("claude")
	w.write(w.inside, files{".docker-sandbox-brought.json": "[", ".claude/commands/a.md": "mine", claudeFile: w.all()[claudeFile] + "mine\n"})
	w.start("claude")
	assert.Equal(t, w.instructions(claudeFile), "Be brief.\nmine\n")
	w.assertHas(".claude/commands/a.md.before-bring", "mine")
}
