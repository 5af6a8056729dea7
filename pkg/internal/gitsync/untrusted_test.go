package gitsync

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
)

func TestNothingThatTheSandboxWroteRunsOnTheHost(t *testing.T) {
	inBothModes(t, func(t *testing.T) gittest.Dir { return newMain(t) }, func(t *testing.T, p *pair) {
		p.started()
		// The script leaves its mark only when it runs against the host's repository.
		mark := filepath.Join(tempDir(t), "ran")
		script := "#!/bin/sh\ncase \"$GIT_DIR $GIT_CONFIG_COUNT\" in *" + p.main.Path + "*|*[0-9][0-9]) touch " + mark + ";; esac\ncat\n"
		for _, name := range []string{"tool", "hooks/reference-transaction", "hooks/post-index-change", "hooks/post-checkout"} {
			p.box.Write(name, script)
			assert.NilError(t, os.Chmod(p.box.Join(name), 0o755))
		}
		p.box.Write(".gitattributes", "* filter=own merge=own diff=own\n")
		p.box.Git("add", ".")
		p.box.Git("commit", "-m", "Add the tools")
		p.out()
		if p.Layout.SharedWorktree {
			nested := gittest.Init(t, p.box.Join("nested"))
			nested.Commit(".gitattributes", "* filter=own\n")
			p.box.Git("add", "nested")
			p.box.Git("commit", "-m", "Add a repository")
			nested.Git("config", "filter.own.clean", p.box.Join("tool"))
			nested.Write("README.md", "HELLO\n")
		}
		editLine(p.host, "1", "host")
		p.host.Git("commit", "-m", "host", "lines.txt")
		editLine(p.box, "9", "sandbox")
		p.box.Git("commit", "-m", "sandbox", "lines.txt")
		p.host.Write("README.md", "HELLO\n")

		tool := p.host.Join("tool")
		for key, value := range map[string]string{
			"core.hooksPath": p.host.Join("hooks"), "core.fsmonitor": tool, "filter.own.clean": tool, "filter.own.smudge": tool,
			"filter.own.required": "true", "merge.own.driver": tool, "diff.own.textconv": tool,
		} {
			p.main.Git("config", key, value)
		}
		p.reopen()
		assert.Assert(t, p.out().HostChanged)
		p.must(p.Save(t.Context()))
		p.must(p.In(t.Context(), !p.Layout.SharedWorktree))
		_, err := CommitSnapshot(t.Context(), p.Worktree)
		assert.NilError(t, err)
		_, err = os.Stat(mark)
		assert.Assert(t, os.IsNotExist(err), "the sandbox's script ran on the host")

		// The control: plain git does run it.
		p.host.Env = []string{"GIT_DIR=" + p.Worktree.GitDir}
		p.host.Git("add", "README.md")
		_, err = os.Stat(mark)
		assert.NilError(t, err)
	})
}

func TestATreeWithADangerousNameIsRefused(t *testing.T) {
	t.Parallel()
	for _, name := range []string{".git", "..", ".GIT"} {
		t.Run(name, func(t *testing.T) {
			p := copied(t)
			mktree := exec.Command("git", "-C", p.box.Path, "mktree")
			mktree.Stdin = strings.NewReader("040000 tree " + p.box.Git("rev-parse", "HEAD^{tree}") + "\t" + name + "\n")
			tree, err := mktree.Output()
			assert.NilError(t, err)
			commit := p.box.Git("commit-tree", "-p", "HEAD", "-m", "bad", strings.TrimSpace(string(tree)))
			p.box.Git("update-ref", "HEAD", commit)

			assert.ErrorContains(t, stopped[error](p), "did not accept the sandbox's objects")
			_, err = p.host.Try("cat-file", "-e", commit)
			assert.Assert(t, err != nil)
			p.host.Git("fsck", "--no-dangling")
		})
	}
}
