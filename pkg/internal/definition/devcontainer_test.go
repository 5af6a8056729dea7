package definition

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

const savedDevcontainer = `// For the format, see https://containers.dev/implementors/json_reference/
{
	"name": "Shop // API",
	/* Two files: the stack,
	   and the changes for development. */
	// "dockerComposeFile": "old.yaml",
	"dockerComposeFile": [
		"../compose.yaml", // shared with production
		// "debug.yaml",
		"extend.yaml",
	],
	"service": "app",
	"features": {"ghcr.io/devcontainers/features/git:1": {},},
}
`

func stackOfDevcontainer(t *testing.T, content string) string {
	t.Helper()
	var files []string
	for _, stack := range Stacks(folderWith(t, map[string]string{".devcontainer/devcontainer.json": content})) {
		files = append(files, stack...)
	}
	return strings.Join(files, " ")
}

func TestADevcontainerFileIsReadHoweverItWasSaved(t *testing.T) {
	edited := func(old, with string) string {
		assert.Assert(t, strings.Contains(savedDevcontainer, old), old)
		return strings.ReplaceAll(savedDevcontainer, old, with)
	}
	for name, content := range map[string]string{
		"comments and trailing commas":    savedDevcontainer,
		"a byte order mark":               "\ufeff" + savedDevcontainer,
		"CRLF":                            edited("\n", "\r\n"),
		"a byte order mark and CRLF":      "\ufeff" + edited("\n", "\r\n"),
		"a last comment with no line end": savedDevcontainer + "// the end",
		"Latin-1 in a comment":            edited("production", "producci\xf3n"),
		"Latin-1 in a string":             edited("Shop", "Caf\xe9"),
		"a line separator in a comment":   edited("shared with", "shared\u2028with"),
		"a comma missing before the key":  edited(`API",`, `API"`),
		"a comma missing in the list":     edited(`compose.yaml",`, `compose.yaml"`),
		"a comma missing after the list":  edited("],", "]"),
		"no closing brace":                edited("\n}\n", "\n"),
		"the list on the next line":       edited(`": [`, "\":\n["),
		"one line":                        `{"dockerComposeFile":["../compose.yaml","extend.yaml"]}`,
		"the key twice":                   edited(`"service"`, `"dockerComposeFile": "second.yaml", "service"`),
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, stackOfDevcontainer(t, content), "compose.yaml .devcontainer/extend.yaml")
		})
	}
}

func TestWhichFilesADevcontainerFileNames(t *testing.T) {
	for name, c := range map[string]struct{ content, want string }{
		"one file":                   {`{"dockerComposeFile": "../a.yaml"}`, "a.yaml"},
		"one file, then a mistake":   {`{"dockerComposeFile": "../a.yaml" "service": "app"}`, "a.yaml"},
		"an image":                   {`{"image": "debian"}`, ""},
		"an empty file":              {"", ""},
		"an empty name":              {`{"dockerComposeFile": ""}`, ""},
		"an empty list":              {`{"dockerComposeFile": []}`, ""},
		"null":                       {`{"dockerComposeFile": null}`, ""},
		"nothing after the key":      {`{"dockerComposeFile":`, ""},
		"brackets without end":       {strings.Repeat("[", maxFileSize), ""},
		"a slash before the key":     {`{"workspaceFolder": "/app", "dockerComposeFile": "../a.yaml"}`, "a.yaml"},
		"escaped slashes":            {`{"dockerComposeFile": "..\/a.yaml"}`, "a.yaml"},
		"a quote in a comment":       {"{\"dockerComposeFile\": [\"../a.yaml\" // not \"b.yaml\"\n]}", "a.yaml"},
		"the key in a block comment": {"{/*\n\"dockerComposeFile\": \"a.yaml\"\n*/}", ""},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, stackOfDevcontainer(t, c.content), c.want) })
	}
}
