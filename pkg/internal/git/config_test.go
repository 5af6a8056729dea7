package git_test

import (
	"os"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
)

// Each case ends with plain git, to show that the setting does run the script.
func TestWorktreeScriptsDoNotRun(t *testing.T) {
	const script = "./scripts/post-checkout"
	for name, c := range map[string]struct {
		key, value string
		command    []string
	}{
		"hook":          {"core.hooksPath", "scripts", []string{"checkout", "-B", "other"}},
		"file monitor":  {"core.fsmonitor", script, []string{"status"}},
		"clean filter":  {"filter.my.own.clean", script, []string{"hash-object", "file"}},
		"smudge filter": {"filter.my.own.smudge", script, []string{"cat-file", "--filters", "HEAD:file"}},
		"merge driver":  {"merge.own.driver", script, []string{"merge-tree", "--write-tree", "main", "topic"}},
	} {
		t.Run(name, func(t *testing.T) {
			d := gittest.Init(t, t.TempDir())
			d.Commit(".gitattributes", "file filter=my.own merge=own\n")
			d.Commit("file", "base\n")
			d.Git("switch", "-c", "topic")
			d.Commit("file", "topic\n")
			d.Git("switch", "main")
			d.Commit("file", "main\n")
			d.Write(script, "#!/bin/sh\ntouch ran\n")
			assert.NilError(t, os.Chmod(d.Join(script), 0o755))
			d.Git("config", c.key, c.value)

			err := open(t, d.Path).Git(t.Context(), c.command...).Run()
			assert.Assert(t, err == nil || name == "merge driver" && git.ExitedWith(err, 1), err)
			_, err = os.Stat(d.Join("ran"))
			assert.ErrorIs(t, err, os.ErrNotExist)

			d.Git(c.command...)
			assert.Equal(t, d.Read("ran"), "")
		})
	}
}

func TestRepositoriesInAWorktreeAreNotTrusted(t *testing.T) {
	d := gittest.Init(t, t.TempDir())
	d.Git("worktree", "add", ".worktrees/topic")
	nested := gittest.Init(t, d.Join(".worktrees/topic/nested"))
	d.Write(".worktrees/topic/.git", "gitdir: "+nested.Join(".git")+"\n")

	repo := open(t, nested.Path)
	assert.Equal(t, repo.Root, d.Path)
	worktree, err := repo.At(t.Context(), filepath.Dir(nested.Path))
	assert.NilError(t, err)
	assert.Equal(t, worktree.GitDir, d.Join(".git/worktrees/topic"))
}

func TestCallersGitVariables(t *testing.T) {
	d, other := gittest.Init(t, t.TempDir()), gittest.Init(t, t.TempDir())
	t.Setenv("GIT_DIR", other.Join(".git"))
	t.Setenv("GIT_CONFIG_COUNT", "1")
	t.Setenv("GIT_CONFIG_KEY_0", "user.name")
	t.Setenv("GIT_CONFIG_VALUE_0", "Kept")

	repo := open(t, d.Path)
	assert.Equal(t, repo.Root, d.Path)
	name, err := repo.Git(t.Context(), "config", "user.name").Line()
	assert.NilError(t, err)
	assert.Equal(t, name, "Kept")
}
