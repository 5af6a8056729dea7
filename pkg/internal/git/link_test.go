//go:build unix

package git_test

import (
	"os"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/icmd"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
)

func TestGitFileIsJudgedAndRestored(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		script        string // runs in the worktree, with its git directory as $0
		right, isKept bool
	}{
		"as git made it":       {script: "true", right: true},
		"relative":             {script: "echo 'gitdir: ../../.git/worktrees/topic' >.git", right: true},
		"saved on Windows":     {script: `printf 'gitdir: %s\r\n' "$0" >.git`, right: true},
		"the cover's own text": {script: "echo 'gitdir: /sandbox/git' >.git"},
		"another repository":   {script: "git init -q --bare mine; echo 'gitdir: mine' >.git"},
		"through a link":       {script: `ln -s "$0" link; echo 'gitdir: link' >.git`},
		"up from a link":       {script: "mkdir -p a/b; ln -s a/b link; echo 'gitdir: link/../../../.git/worktrees/topic' >.git"},
		"a link itself":        {script: "mv .git copy; ln -s copy .git"},
		"with more text":       {script: "echo more >>.git"},
		"deleted":              {script: "rm .git"},
		"a pipe":               {script: "rm .git; mkfifo .git"},
		"in a closed folder":   {script: ": >.git; chmod 500 ."},
		"a repository":         {script: "rm .git; git init -q", isKept: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := gittest.Init(t, filepath.Join(t.TempDir(), "app"))
			dir.Git("worktree", "add", "-b", "topic", ".worktrees/topic")
			repo, err := git.Open(t.Context(), dir.Path)
			assert.NilError(t, err)
			file := repo.GitFiles()[filepath.Join(repo.Root, ".worktrees", "topic")]
			icmd.RunCmd(icmd.Command("sh", "-ec", c.script, file.GitDir), icmd.Dir(file.Worktree)).Assert(t, icmd.Success)
			assert.Assert(t, file.HasWorktree())
			assert.Equal(t, file.IsRight(), c.right)

			keptIn, err := file.Restore()
			assert.NilError(t, err)
			assert.Assert(t, file.IsRight())
			assert.Equal(t, dir.Git("-C", file.Worktree, "branch", "--show-current"), "topic")
			_, notKept := os.Stat(filepath.Join(keptIn, ".git", "HEAD"))
			assert.Equal(t, keptIn != "" && notKept == nil, c.isKept)
		})
	}
}
