package scenario

import (
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/fs"
)

func parse(t *testing.T, text string) (Scenario, error) {
	t.Helper()
	return Find(fs.NewDir(t, "repo", fs.WithDir("scenarios", fs.WithDir("cli", fs.WithFile("greet.yaml", text)))).Path(), "cli:greet")
}

func TestParseScenario(t *testing.T) {
	for name, c := range map[string]struct {
		text   string
		covers []string
		setup  string
		arms   []Arm
	}{
		"one arm":      {"covers: ./bin/\nsetup: make\ncommand: greet\n", []string{"bin"}, "make", []Arm{{Command: "greet"}}},
		"several arms": {"covers: [/a, b/**]\narms: {z: {prompt: Hi}, a: {command: 'true'}}\n", []string{"a", "b/**"}, "", []Arm{{Name: "a", Command: "true"}, {Name: "z", Prompt: "Hi"}}},
		"from Windows": {"\ufeffcovers: a\r\nsetup: |\r\n  one\r\n  two\r\n", []string{"a"}, "one\ntwo\n", []Arm{{}}},
	} {
		t.Run(name, func(t *testing.T) {
			s, err := parse(t, c.text)
			assert.NilError(t, err)
			assert.DeepEqual(t, s, Scenario{Target: "cli:greet", Path: "scenarios/cli/greet.yaml", Covers: c.covers, Setup: c.setup, Arms: c.arms})
			assert.Equal(t, s.Branch(), "scenario/cli/greet")
		})
	}
}

func TestBadScenarios(t *testing.T) {
	for text, want := range map[string]string{
		"cover: a":                            `"cover"`,
		"covers: [a":                          "line",
		"covers: ../a":                        "not a glob inside the repository",
		"covers: 'a['":                        "not a glob inside the repository",
		"{prompt: a, command: b}":             "both a prompt and a command",
		"{prompt: a, arms: {x: {prompt: b}}}": "move the top level's",
	} {
		t.Run(text, func(t *testing.T) {
			_, err := parse(t, text)
			assert.ErrorContains(t, err, "scenarios/cli/greet.yaml")
			assert.ErrorContains(t, err, want)
		})
	}
}

func TestBadExpectFails(t *testing.T) {
	for expect, want := range map[string]string{
		"":                                      "asserts nothing",
		"{}":                                    "asserts nothing",
		"{paths: []}":                           "asserts nothing",
		"{manual: Look at it}":                  "asserts nothing",
		"{exitCode: 0, path: a}":                `path"`,
		"{exitCode: zero}":                      "zero",
		"{reply: '('}":                          "missing closing )",
		"{content: [{path: a}]}":                "empty pattern",
		"{content: [{path: ../a, pattern: b}]}": "not a path inside the repository",
	} {
		t.Run(expect, func(t *testing.T) {
			s, err := parse(t, "command: greet\nexpect: "+expect)
			assert.NilError(t, err)
			assert.ErrorContains(t, s.Arms[0].BadExpect, want)
			assert.Equal(t, Judge(s.Arms[0], Evidence{Run: &Run{}}).State, Fail)
		})
	}
}
