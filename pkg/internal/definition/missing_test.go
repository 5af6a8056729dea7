package definition

import (
	"os"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
)

func TestWhatTheWorktreeLacks(t *testing.T) {
	type files = map[string]string // a name that ends in a slash is an empty folder
	const (
		alone  = "services: {app: {image: app, volumes: ['./a:/a']}}"
		nested = "services: {app: {image: app, volumes: ['.:/app', './a:/app/a']}}"
	)
	for name, c := range map[string]struct {
		compose                   string
		committed, main, worktree files
		want                      MissingPathFallback
	}{
		"a committed empty file":                  {compose: alone, committed: files{"a": ""}},
		"one inside a bind of the code":           {compose: nested, committed: files{"a": ""}},
		"one that the main checkout has filled":   {compose: nested, committed: files{"a": ""}, main: files{"a": "main"}},
		"a committed file, emptied by the branch": {compose: nested, committed: files{"a": "old"}, worktree: files{"a": ""}},
		"a committed empty secret": {
			compose:   "services: {app: {image: app, secrets: [a]}}\nsecrets: {a: {file: a}}",
			committed: files{"a": ""}, main: files{"a": "main"},
		},
		"a copy of an ignored empty file":  {compose: nested, main: files{"a": ""}, worktree: files{"a": ""}},
		"a copy that the sandbox emptied":  {compose: alone, main: files{"a": "main"}, worktree: files{"a": ""}},
		"an ignored file":                  {compose: nested, main: files{"a": "main"}, want: UseMainCheckout},
		"the mount point that it has left": {compose: nested, main: files{"a": "main"}, worktree: files{"a": ""}, want: UseMainCheckout},
		"the mount point of a secret": {
			compose: "services: {app: {image: app, volumes: ['.:/app'], secrets: [{source: a, target: /app/a}]}}\nsecrets: {a: {file: a}}",
			main:    files{"a": "main"}, worktree: files{"a": ""}, want: UseMainCheckout,
		},
		"the mount point of a read-only folder": {
			compose: "services: {app: {image: app, volumes: ['.:/app', './a:/app/a:ro']}}",
			main:    files{"a/file": "main"}, worktree: files{"a/": ""}, want: UseMainCheckout,
		},
		"an ignored folder":            {compose: alone, main: files{"a/file": "main"}, want: UseEmptyFolder},
		"that folder, once it is made": {compose: nested, main: files{"a/file": "main"}, worktree: files{"a/": ""}},
		"a folder that one service writes and others read": {
			compose: "x-reader: &r {image: app, volumes: ['./a:/a:ro']}\nservices: {a: *r, b: *r, c: {image: app, volumes: ['./a:/a']}, d: *r, e: *r}",
			main:    files{"a/file": "main"}, want: UseEmptyFolder,
		},
	} {
		t.Run(name, func(t *testing.T) {
			write := func(dir gittest.Dir, files files) {
				for name, content := range files {
					if name[len(name)-1] == '/' {
						assert.NilError(t, os.Mkdir(dir.Join(name), 0o755))
					} else {
						dir.Write(name, content)
					}
				}
			}
			main := gittest.Init(t, t.TempDir())
			write(main, c.committed)
			main.Write("compose.yaml", c.compose)
			main.Git("add", "--all")
			main.Git("commit", "--message", "Describe the stack")
			main.Git("worktree", "add", ".worktrees/topic")
			write(main, c.main)
			write(gittest.Dir{T: t, Path: main.Join(".worktrees/topic")}, c.worktree)

			m, err := loadFolder(t.Context(), t, main.Path)
			assert.NilError(t, err)
			for range 3 { // the services are in a map, whose order must not matter
				assert.Equal(t, m.MissingPaths(func(string) bool { return false })["a"], c.want)
			}
		})
	}
}
