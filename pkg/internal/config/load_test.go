package config

import (
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/fs"
)

// TestMain keeps the developer's own config.yaml out of the tests.
func TestMain(m *testing.M) {
	_ = os.Setenv("DOCKER_SANDBOX_HOME", "no-such-folder")
	m.Run()
}

func load(t *testing.T, files map[string]string) (Config, error) {
	t.Helper()
	return Load(fs.NewDir(t, "config", fs.WithFiles(files)).Path())
}

func TestLoadReads(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		want Config
	}{
		"empty":               {"", Config{}},
		"comments only":       {"---\n# nothing\n", Config{}},
		"keys without values": {"addons:\nworkspace:\nenv:\n", Config{}},
		"no add-ons":          {"addons: []", Config{Addons: &List{}}},
		"one value as a list": {"addons: postgres\nenv: A=1", Config{Addons: &List{"postgres"}, Env: Env{"A=1"}}},
		"saved on Windows":    {"\ufeffbase: main\r\ntemplate: minimal\r\n", Config{Base: "main", Template: "minimal"}},
		"numbers stay text":   {"base: 1.10\nvariables: {A: 010, B: no}", Config{Base: "1.10", Variables: map[string]string{"A": "010", "B": "no"}}},
		"alias":               {"hooks: {postSyncIn: &a make, postCreate: *a}", Config{Hooks: Hooks{PostSyncIn: Hook{Run: "make"}, PostCreate: Hook{Run: "make"}}}},
		"merge key":           {"workspace: {<<: {mode: copy}, image: dev}", Config{Workspace: Workspace{Mode: Copy, Image: "dev"}}},
		"at the size limit":   {strings.Repeat("#", maxSize), Config{}},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := load(t, map[string]string{FileName: c.text})
			assert.NilError(t, err)
			assert.DeepEqual(t, got, c.want)
		})
	}
}

func TestLoadRefuses(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"unknown key":      {"base: x\ntemplte: y", `line 2: unknown key "templte"; did you mean "template"?`},
		"nested key":       {"workspace:\n  imag: y", `line 2: unknown key "workspace.imag"; did you mean "image"?`},
		"key in lowercase": {"hooks: {postsyncin: y}", `line 1: unknown key "hooks.postsyncin"; did you mean "postSyncIn"?`},
		"input outside":    {"hooks: {postSyncIn: {run: x, inputs: [../lock]}}", `line 1: input "../lock" is not a path in the repository`},
		"absolute input":   {"hooks: {postSyncIn: {run: x, inputs: /lock}}", `line 1: input "/lock" is not a path`},
		"inputs alone":     {"hooks: {postSyncIn: {inputs: lock}}", "line 1: this hook has inputs and no command"},
		"inputs run once":  {"hooks: {postCreate: {run: x, inputs: lock}}", "line 1: postCreate runs once in each sandbox"},
		"too many inputs":  {"hooks: {postSyncIn: {run: x, inputs: [" + strings.Repeat("a,", 101) + "]}}", "line 1: a hook has at most 100 inputs"},
		"repeated key":     {"base: a\nbase: b", `line 2: mapping key "base" already defined at line 1`},
		"list for a value": {"base: [a]", `line 1: "base" takes a single value`},
		"map for a list":   {"env: {A: b}", `line 1: "env" takes a list of values`},
		"value for a map":  {"workspace: copy", `line 1: "workspace" takes keys with values`},
		"no keys":          {"clojure", "line 1: expected keys with values"},
		"unknown mode":     {"workspace:\n  mode: bind", `line 2: unknown mode "bind"; use mount or copy`},
		"bad variable":     {"env: [A B=1]", `line 1: "A B" is not a variable's name`},
		"two documents":    {"base: a\n---\nbase: b", "line 2: a second document starts here"},
		"tab":              {"workspace:\n\tmode: copy", "line 2: it is indented with a tab"},
		"too large":        {strings.Repeat("#", maxSize+1), "the file is larger than the limit of 256 KB"},
		"too many values":  {"env: [" + strings.Repeat("A,", maxValues) + "]", "line 1: with its aliases expanded, the file is past the limit"},
		"alias of itself":  {"env: &a [*a]", "line 1: with its aliases expanded, the file is past the limit"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := load(t, map[string]string{FileName: c.text})
			assert.ErrorContains(t, err, "sandbox.yaml: "+c.want)
		})
	}
}

func TestLoadChoosesAFile(t *testing.T) {
	const sandcastle = ".sandcastle.json"
	for name, c := range map[string]struct {
		files   map[string]string
		want    Config
		refusal string
	}{
		"none":              {},
		"yml":               {files: map[string]string{"sandbox.yml": "base: x"}, want: Config{Base: "x"}},
		"both spellings":    {files: map[string]string{"sandbox.yml": "", FileName: ""}, refusal: "remove one"},
		"sandcastle":        {files: map[string]string{sandcastle: "\ufeff" + `{"postSyncIn": "make", "other": 1}`}, want: Config{Hooks: Hooks{PostSyncIn: Hook{Run: "make"}}}},
		"empty sandcastle":  {files: map[string]string{sandcastle: "\n"}},
		"broken sandcastle": {files: map[string]string{sandcastle: `{"postSyncIn": []}`}, refusal: `it should read {"postSyncIn": "COMMAND"}`},
		"yaml wins":         {files: map[string]string{sandcastle: `{"postSyncIn": "make"}`, FileName: "base: x"}, want: Config{Base: "x"}},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := load(t, c.files)
			if c.refusal != "" {
				assert.ErrorContains(t, err, c.refusal)
				return
			}
			assert.NilError(t, err)
			assert.DeepEqual(t, got, c.want)
		})
	}
}
