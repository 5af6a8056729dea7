package definition

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/fs"
)

func TestDetect(t *testing.T) {
	for files, want := range map[string]string{
		"README.md":                   "minimal",
		"web/package.json":            "minimal",
		"go.mod/notes":                "minimal",
		"package.json":                "node",
		"pyproject.toml":              "python",
		"requirements.txt":            "python",
		"setup.py":                    "python",
		"Pipfile":                     "python",
		"go.mod":                      "go",
		"go.work":                     "go",
		"project.clj":                 "clojure",
		"package.json deps.edn":       "clojure",
		"package.json pyproject.toml": "python",
		"requirements.txt go.mod":     "go",
	} {
		t.Run(files, func(t *testing.T) {
			var content []fs.PathOp
			for name := range strings.FieldsSeq(files) {
				if dir, file, nested := strings.Cut(name, "/"); nested {
					content = append(content, fs.WithDir(dir, fs.WithFile(file, "")))
				} else {
					content = append(content, fs.WithFile(name, ""))
				}
			}
			assert.Equal(t, Detect(fs.NewDir(t, "repo", content...).Path()), want)
			assert.Check(t, cmp.Contains(Templates(), want))
		})
	}
}
