package config

import (
	"os"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

func TestLoadUser(t *testing.T) {
	for content, c := range map[string]struct {
		want Notify
		err  string
	}{
		"":                                  {},
		"notify: false":                     {},
		"notify: true":                      {want: Notify{}},
		"\ufeffnotify: yes\r\n":             {want: Notify{}},
		`notify: "true"`:                    {want: Notify{}},
		`notify: ~/bin/tell --as "my self"`: {want: Notify{"~/bin/tell", "--as", "my self"}},
		`notify: [sh, -c, "cat >>log"]`:     {want: Notify{"sh", "-c", "cat >>log"}},
		"notify: cat >>log":                 {err: "line 1: \"notify\": no shell runs it"},
		"notify: []":                        {err: "names no program"},
		"notify: {command: x}":              {err: `"notify" takes a list`},
		"notfy: true":                       {err: `config.yaml: line 1: unknown key "notfy"; did you mean "notify"?`},
	} {
		dir := t.TempDir()
		assert.NilError(t, os.WriteFile(filepath.Join(dir, UserFileName), []byte(content), 0o600))
		user, err := LoadUser(dir)
		if c.err != "" {
			assert.Check(t, cmp.ErrorContains(err, c.err))
			continue
		}
		assert.Check(t, err, content)
		assert.Check(t, cmp.DeepEqual(user.Notify, c.want), content)
	}
	user, err := LoadUser(t.TempDir())
	assert.NilError(t, err)
	assert.Check(t, user.Notify == nil)
}
