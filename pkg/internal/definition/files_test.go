package definition

import (
	"maps"
	"os"
	"slices"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/fs"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
)

func TestTheDefinitionIsAllThatComposeWouldRead(t *testing.T) {
	root := fs.NewDir(t, "repo", fs.WithFiles(map[string]string{
		".env":                  "DIR=more\n",
		"compose.yaml":          "include: ['${DIR}/part.yaml']\nx-base: &base {env_file: [{path: app.env}]}\nservices: {app: {<<: *base, build: ., extends: {file: base.yaml, service: b}}}",
		"compose.override.yaml": "services: {}",
		"base.yaml":             "services: {b: {env_file: base.env}}",
		"base.env":              "", "app.env": "", "Dockerfile": "", "b": "",
	}), fs.WithDir("more", fs.WithFile("part.yaml", "include: [../compose.yaml]"), fs.WithFile(".env", "")))

	var names []string
	for path := range maps.Keys(ReadFiles(root.Path(), "", Choices{}).Digests()) {
		name, _ := fspath.Below(root.Path(), path)
		names = append(names, name)
	}
	slices.Sort(names)
	assert.DeepEqual(t, names, []string{".env", "app.env", "base.env", "base.yaml", "compose.override.yaml", "compose.yaml", "more/.env", "more/part.yaml"})
}

func TestABranchsLinkReadsNothingOutsideItsWorktree(t *testing.T) {
	root, worktree := fs.NewDir(t, "repo", fs.WithFile("compose.yaml", "main's"), fs.WithFile("secret", "secret")), t.TempDir()
	assert.NilError(t, os.Symlink(root.Join("secret"), worktree+"/compose.yaml"))
	assert.Equal(t, string(ReadFiles(root.Path(), worktree, Choices{})[root.Join("compose.yaml")]), "main's")
}
