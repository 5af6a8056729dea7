package attach

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/docker/compose/v2/pkg/watch"
	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
)

// readFolders notes each folder that is read.
type readFolders struct {
	fs.FS
	names []string
}

func (r *readFolders) ReadDir(name string) ([]fs.DirEntry, error) {
	r.names = append(r.names, name)
	return fs.ReadDir(r.FS, name)
}

func newScanner(t testing.TB, dir string, rule definition.Watch, build *types.BuildConfig) *watchScanner {
	t.Helper()
	root, err := os.OpenRoot(dir)
	assert.NilError(t, err)
	t.Cleanup(func() { _ = root.Close() })
	filter, err := definition.NewWatchFilter(root, rule, build)
	assert.NilError(t, err)
	return &watchScanner{tree: root.FS(), path: rule.Path, filter: filter}
}

func TestWatchIgnoresWhatComposeIgnores(t *testing.T) {
	names := strings.Fields(`.env top.js app/.env app/.env.example app/main.js app/main.js~ app/.main.js.swp app/#main.js# app/4913
		app/.idea/runs/one.xml app/node_modules/a/index.js app/node_modules/b/index.js app/src/node_modules/c.js app/src/debug.log`)
	for name, c := range map[string]struct {
		rule    definition.Watch
		ignores map[string]string
		unread  []string
	}{
		"no file": {rule: definition.Watch{Path: "."}, unread: []string{"app/.idea/runs"}},
		"the context's, not the root's": {
			rule:    definition.Watch{Path: "."},
			ignores: map[string]string{".dockerignore": "top.js", "app/.dockerignore": "\ufeff# ours\r\n.env*\r\n/node_modules/\r\n**/*.log\r\n"},
			unread:  []string{"app/node_modules"},
		},
		"the Dockerfile's own": {
			rule:    definition.Watch{Path: "app"},
			ignores: map[string]string{"app/.dockerignore": "main.js", "app/dev.Dockerfile.dockerignore": "**/node_modules"},
			unread:  []string{"app/node_modules", "app/src/node_modules"},
		},
		"exceptions": {
			rule:    definition.Watch{Path: "app"},
			ignores: map[string]string{"app/.dockerignore": ".env*\n!.env.example\n**/node_modules\n!node_modules/a/*.js\n!other/*/file"},
			unread:  []string{"app/node_modules/b", "app/src/node_modules"},
		},
		"an exception at any depth": {
			rule: definition.Watch{Path: "app"}, ignores: map[string]string{"app/.dockerignore": "node_modules\n!**/index.js"},
		},
		"an exception that a later line undoes": {
			rule: definition.Watch{Path: "app"}, ignores: map[string]string{"app/.dockerignore": "!**/index.js\nnode_modules"},
			unread: []string{"app/node_modules"},
		},
		"a list of what to keep": {rule: definition.Watch{Path: "app"}, ignores: map[string]string{"app/.dockerignore": "*\n!src"}},
		"a path below the context": {
			rule: definition.Watch{Path: "app/src"}, ignores: map[string]string{"app/.dockerignore": "node_modules\nsrc/*.log"},
		},
		"the rule's patterns": {
			rule:   definition.Watch{Path: "app", Include: []string{"**/*.js"}, Ignore: []string{"app", "node_modules/", "!node_modules/b"}},
			unread: []string{"app/node_modules/a"},
		},
		"hidden files, from the root": {rule: definition.Watch{Path: ".", Ignore: []string{".*"}}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := gittest.Dir{T: t, Path: t.TempDir()}
			for _, name := range names {
				dir.Write(name, "")
			}
			for name, content := range c.ignores {
				dir.Write(name, content)
			}
			build := &types.BuildConfig{Context: dir.Join("app"), Dockerfile: "dev.Dockerfile"}
			scanner := newScanner(t, dir.Path, c.rule, build)
			tree := &readFolders{FS: scanner.tree}
			scanner.tree = tree

			want := followedByCompose(t, dir, c.rule, build, slices.AppendSeq(slices.Clone(names), maps.Keys(c.ignores)))
			assert.Assert(t, len(want) > 0 && len(want) < len(names))
			for range 2 { // the second scan uses what the first has learned
				assert.DeepEqual(t, slices.Sorted(maps.Keys(scanner.scan())), want)
			}
			for _, folder := range c.unread {
				assert.Check(t, !slices.Contains(tree.names, folder), "%s was read", folder)
			}
		})
	}
}

// followedByCompose asks the matchers of Compose's own watcher about each file.
func followedByCompose(t *testing.T, dir gittest.Dir, rule definition.Watch, build *types.BuildConfig, names []string) []string {
	t.Helper()
	byBuild, err := watch.LoadDockerIgnore(build)
	assert.NilError(t, err)
	byRule, err := watch.NewDockerPatternMatcher(dir.Join(rule.Path), rule.Ignore)
	assert.NilError(t, err)
	include, err := watch.NewDockerPatternMatcher(dir.Join(rule.Path), rule.Include)
	assert.NilError(t, err)
	ignore := watch.NewCompositeMatcher(byBuild, byRule, watch.EphemeralPathMatcher())
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool {
		ignored, _ := ignore.Matches(dir.Join(name))
		included, _ := include.Matches(dir.Join(name))
		return ignored || !included && len(rule.Include) > 0 || !strings.HasPrefix(dir.Join(name), dir.Join(rule.Path)+string(filepath.Separator))
	})
}

// BenchmarkWatchScan times one poll of 500 source files beside 50,000 in node_modules.
func BenchmarkWatchScan(b *testing.B) {
	dir := gittest.Dir{T: b, Path: b.TempDir()}
	dir.Write(".dockerignore", "node_modules\n.env\n")
	build := &types.BuildConfig{Context: dir.Path, Dockerfile: "Dockerfile"}
	fill := func(folder string, count int) {
		for n := range count {
			dir.Write(fmt.Sprintf("%s/%d/%d.js", folder, n/20, n), "")
		}
	}
	run := func(name string, build *types.BuildConfig, files int) {
		b.Run(name, func(b *testing.B) {
			scanner := newScanner(b, dir.Path, definition.Watch{Path: "."}, build)
			assert.Equal(b, len(scanner.scan()), files)
			for b.Loop() {
				scanner.scan()
			}
		})
	}
	fill("src", 500)
	run("baseline without node_modules", build, 501)
	fill("node_modules", 50_000)
	run("ignored", build, 501)
	run("not ignored", nil, 50_501)
}
