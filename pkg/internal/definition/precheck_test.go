package definition

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

const plainStack = "services: {app: {image: app}}\n"

// tenfold repeats a line nine times, each time with ten references to the line before.
func tenfold(first, line, reference string) string {
	lines := []string{first}
	for n := 1; n < 10; n++ {
		lines = append(lines, fmt.Sprintf(line, n, strings.Repeat(fmt.Sprintf(reference, n-1), 10)))
	}
	return strings.Join(lines, "\n") + "\n"
}

var (
	nestedAliases   = tenfold("x-0: &a0 [a]", "x-%[1]d: &a%[1]d [%[2]s]", "*a%d,") + plainStack
	nestedMerges    = tenfold("x-0: &a0 {a: b}", "x-%[1]d: &a%[1]d {<<: [%[2]s]}", "*a%d,") + plainStack
	nestedVariables = tenfold("A0=0123456789", "A%d=%s", "${A%d}")
)

func folderWith(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := gittest.Dir{T: t, Path: t.TempDir()}
	for name, content := range files {
		dir.Write(name, content)
	}
	return dir.Path
}

// loadFolder reads a definition as a start does: first to compare it, then to use it.
func loadFolder(ctx context.Context, t *testing.T, root string) (*Model, error) {
	t.Helper()
	ReadFiles(root, "", Choices{})
	cfg, err := config.Load(root)
	assert.NilError(t, err)
	if stacks := Stacks(root); len(stacks) > 0 && cfg.Compose == nil {
		cfg.Compose = new(config.List(stacks[0]))
	}
	templates, err := Unpack(t.TempDir())
	assert.NilError(t, err)
	return Load(ctx, Source{Root: root, Config: cfg, Templates: templates},
		Identity{ID: "id", Name: "repo-sandbox-id", Branch: "topic", Worktree: filepath.Join(root, ".worktrees", "topic")})
}

func TestADefinitionWithoutEndIsRefused(t *testing.T) {
	const tooMany = "with its aliases expanded, the file is past the limit of 100 levels or 200000 values"
	const tooLong = "with its variables expanded, the file is past the limit of 4 MB"
	huge := "#" + strings.Repeat("-", maxFileSize) + "\n"
	fanOut := map[string]string{"9.yaml": plainStack, "compose.yaml": "include: [0.yaml]"}
	for n := range 9 {
		fanOut[fmt.Sprintf("%d.yaml", n)] = "include: [" + strings.Repeat(fmt.Sprintf("%d.yaml,", n+1), 10) + "]"
	}
	type files = map[string]string
	for name, c := range map[string]struct {
		files       files
		file, cause string
	}{
		"aliases":           {files{"compose.yaml": nestedAliases}, "compose.yaml", tooMany},
		"merge keys":        {files{"compose.yaml": nestedMerges}, "compose.yaml", tooMany},
		"a merge of itself": {files{"compose.yaml": "x-a: &a {<<: *a}"}, "compose.yaml", tooMany},
		"a later document":  {files{"compose.yaml": plainStack + "---\n" + nestedAliases}, "compose.yaml", tooMany},
		"many documents": {
			files{"compose.yaml": "x-a: &a [" + strings.Repeat("a,", 1000) + "]\n" + strings.Repeat("---\nx-b: *a\n", 1000)},
			"compose.yaml", tooMany,
		},
		"a long text, many times": {
			files{"compose.yaml": "x-a: &a " + strings.Repeat("a", 1<<20) + "\nx-b: [" + strings.Repeat("*a,", 50_000) + "]"},
			"compose.yaml", "limit of 16 MB of text",
		},
		"an override":        {files{"compose.yaml": plainStack, "compose.override.yaml": nestedAliases}, "compose.override.yaml", tooMany},
		"a development file": {files{"compose.dev.yaml": nestedMerges}, "compose.dev.yaml", tooMany},
		"a template":         {files{"sandbox.yaml": "template: ./own", "own/compose.yaml": nestedAliases}, "own/compose.yaml", tooMany},
		"an include's include": {
			files{"compose.yaml": "include: [a/a.yaml]", "a/a.yaml": "include: [{path: [b/b.yaml]}]", "a/b/b.yaml": nestedAliases},
			"a/b/b.yaml", tooMany,
		},
		"an include with its own folder and variables": {
			files{
				"compose.yaml": "include: [{path: a.yaml, project_directory: b, env_file: a.env}]",
				"a.yaml":       "include: ['${PART}.yaml']", "a.env": "PART=c", "b/c.yaml": nestedAliases,
			},
			"b/c.yaml", tooMany,
		},
		"a chain of extends": {
			files{
				"compose.yaml": "x-a: &a {extends: {file: a/a.yaml, service: app}}\nservices: {app: {<<: *a}}",
				"a/a.yaml":     "services: {app: {extends: {file: b.yaml, service: app}}}", "a/b.yaml": nestedAliases,
			},
			"a/b.yaml", tooMany,
		},
		"a cycle of includes": {files{"compose.yaml": "include: [a.yaml]", "a.yaml": "include: [compose.yaml]"}, "compose.yaml", "includes itself"},
		"a cycle through an include's override": {
			files{"compose.yaml": "include: [{path: [a.yaml, compose.yaml]}]", "a.yaml": plainStack}, "compose.yaml", "includes itself",
		},
		"a cycle of extends": {
			files{
				"compose.yaml": "services: {app: {extends: {file: a.yaml, service: app}}}",
				"a.yaml":       "services: {app: {extends: {file: compose.yaml, service: app}}}",
			},
			"compose.yaml", "Circular reference",
		},
		"includes that multiply": {fanOut, ".yaml", "limit of 1000 files"},
		"a huge file":            {files{"compose.yaml": plainStack + huge}, "compose.yaml", "limit of 4 MB"},
		"a huge env_file":        {files{"compose.yaml": "services: {app: {image: app, env_file: a.env}}", "a.env": huge}, "a.env", "limit of 4 MB"},
		"a huge label_file":      {files{"compose.yaml": "services: {app: {image: app, label_file: labels}}", "labels": huge}, "labels", "limit of 4 MB"},
		"variables in .env":      {files{"compose.yaml": plainStack, ".env": nestedVariables}, ".env", tooLong},
		"variables in a template's env_file": {
			files{"sandbox.yaml": "template: ./own", "own/compose.yaml": "services: {workspace: {image: app, env_file: a.env}}", "own/a.env": nestedVariables},
			"own/a.env", tooLong,
		},
		"a value that crashes Compose": {files{"compose.yaml": "services: {app: {extends: {file: 1, service: b}}}"}, "", "Compose crashed"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := loadFolder(t.Context(), t, folderWith(t, c.files))
			assert.ErrorContains(t, err, c.file)
			assert.ErrorContains(t, err, c.cause)
		})
	}
}

func TestOrdinaryAnchorsAndReferencesLoad(t *testing.T) {
	var services strings.Builder
	for n := range 100 {
		fmt.Fprintf(&services, "  app%d: {<<: [*base, *labelled], extends: {file: base.yaml, service: base}}\n", n)
	}
	m, err := loadFolder(t.Context(), t, folderWith(t, map[string]string{
		".env": "HOST=db\nURL=postgres://${HOST}/$HOST\n",
		"compose.yaml": `
include: [left.yaml, right.yaml]
x-env: &env {URL: "${URL}"}
x-base: &base {environment: {<<: *env}, env_file: [` + os.DevNull + `, {path: missing.env, required: false}]}
x-labelled: &labelled {labels: !override {a: b}}
services:
` + services.String(),
		"base.yaml": "services: {base: {image: app}}",
		"left.yaml": "include: [common.yaml]", "right.yaml": "include: [common.yaml]", "common.yaml": plainStack,
	}))
	assert.NilError(t, err)
	assert.Equal(t, len(m.Project.Services), 102)
	assert.Equal(t, *m.Project.Services["app99"].Environment["URL"], "postgres://db/db")
}

func TestAnEnvFileOfAnotherProgramIsLeftAlone(t *testing.T) {
	m, err := loadFolder(t.Context(), t, folderWith(t, map[string]string{".env": nestedVariables}))
	assert.NilError(t, err)
	assert.DeepEqual(t, m.Project.ServiceNames(), []string{names.Workspace})
}

func TestLoadingEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := loadFolder(ctx, t, folderWith(t, map[string]string{"compose.yaml": plainStack}))
	assert.ErrorIs(t, err, context.Canceled)
}

func TestALoadThatNeverEndsIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stuck := make(chan error)
		defer close(stuck)
		_, err := interruptibly(t.Context(), func() (*Model, error) { return nil, <-stuck })
		assert.ErrorContains(t, err, "did not load within 20s")
	})
}
