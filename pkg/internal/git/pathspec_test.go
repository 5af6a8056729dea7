package git

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
)

func TestDiffReadsPathsAsGitDoes(t *testing.T) {
	t.Parallel()
	main := gittest.Init(t, filepath.Join(t.TempDir(), "app"))
	from := main.Commit("src/old", "")
	main.Git("config", "diff.relative", "true")
	main.Git("worktree", "add", "-b", "topic", ".worktrees/topic")
	topic := gittest.Dir{T: t, Path: main.Join(".worktrees/topic")}
	for _, name := range []string{"top.go", "--stat", "$(a b)", "src/a.go", "src/b.md", "s[r]c/c.go"} {
		topic.Write(name, "text\n")
	}
	assert.NilError(t, os.Symlink("top.go", topic.Join("link")))
	topic.Git("add", "--all")
	topic.Write(".gitattributes", "* -diff\n")
	linked := filepath.Join(t.TempDir(), "linked")
	assert.NilError(t, os.Symlink(topic.Join("src"), linked))
	repo, err := Open(t.Context(), main.Path)
	assert.NilError(t, err)
	to := ID(topic.Git("write-tree"))
	diff := func(flag, dir string, specs ...string) (string, error) {
		var out strings.Builder
		err := repo.Diff(t.Context(), &out, ID(from), to, Pathspecs{Dir: dir, Specs: specs}, flag)
		return strings.ReplaceAll(strings.TrimSpace(out.String()), "\n", ","), err
	}

	for _, c := range []struct {
		dir   string
		specs []string
		want  string
	}{
		{topic.Path, []string{"--stat", "$(a b)"}, "$(a b),--stat"},
		{topic.Path, []string{"absent"}, ""},
		{topic.Join("src"), []string{"*.go", "../top.go"}, "src/a.go,top.go"},
		{topic.Join("src"), []string{".", ":!*.md"}, "src/a.go"},
		{topic.Join("src"), []string{":/top.go"}, "top.go"},
		{topic.Join("s[r]c"), []string{"*.go"}, "s[r]c/c.go"},
		{linked, []string{"a.go", "../top.go"}, "src/a.go,top.go"},
		{main.Join("src"), []string{"a.go"}, "src/a.go"},
		{main.Path, []string{".worktrees/topic/src/a.go", topic.Join("link")}, "link,src/a.go"},
		{main.Path, []string{topic.Path, ":!s*", ":!*t*", ":!*a*"}, "link"},
	} {
		got, err := diff("--name-only", c.dir, c.specs...)
		assert.Check(t, err, c.specs)
		assert.Check(t, cmp.Equal(got, c.want), c.specs)
	}

	patch, err := diff("--patch", topic.Path, "top.go")
	assert.NilError(t, err)
	assert.Check(t, cmp.Contains(patch, "+text"), "the worktree's attributes hid the change")
	_, err = diff("--patch", main.Path, "../elsewhere")
	assert.ErrorContains(t, err, `"../elsewhere" is outside the repository`)
}
