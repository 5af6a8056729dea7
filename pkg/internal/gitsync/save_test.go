package gitsync

import (
	"errors"
	"os"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
)

var hidingFlags = []string{"--skip-worktree", "--assume-unchanged"}

func hideEdit(d gittest.Dir, flag string) {
	d.Git("update-index", flag, "lines.txt")
	d.Write("lines.txt", "private\n")
}

func TestAHiddenEditIsSavedAndNotSynced(t *testing.T) {
	for _, flag := range hidingFlags {
		t.Run(flag, func(t *testing.T) {
			p := copied(t)
			hideEdit(p.box, flag)
			p.box.Git("update-index", flag, "README.md")
			remove(p.box, "README.md") // as a sparse checkout would
			assert.Assert(t, !p.out().HostChanged)

			saved := p.must(p.Save(t.Context())).Saved
			assert.Equal(t, len(saved), 1)
			assert.Equal(t, p.main.Git("show", saved[0].Ref+":lines.txt"), "private")
			assert.Equal(t, p.main.Git("diff", "--name-only", "topic", saved[0].Ref), "lines.txt")
			assert.Equal(t, status(p.box), "")

			hideEdit(p.host, flag)
			captured, err := CommitSnapshot(t.Context(), p.Worktree)
			assert.NilError(t, err)
			assert.Equal(t, p.main.Git("show", string(captured)+":lines.txt"), "private")
			assert.Equal(t, status(p.host), "")
		})
	}
}

func TestAHiddenEditIsNeverOverwritten(t *testing.T) {
	for _, flag := range hidingFlags {
		t.Run("host"+flag, func(t *testing.T) {
			p := copied(t)
			hideEdit(p.host, flag)
			own := p.box.Commit("lines.txt", "inside\n")
			assert.DeepEqual(t, stopped[*ConflictError](p).Paths, []string{"lines.txt"})
			p.assertSaved(own)
		})
		t.Run("sandbox"+flag, func(t *testing.T) {
			p := copied(t)
			hideEdit(p.box, flag)
			p.host.Commit("lines.txt", "outside\n")
			_, err := p.In(t.Context(), false)
			assert.ErrorContains(t, err, "lines.txt")
			assert.Assert(t, !errors.Is(err, errMoved))
			assert.Equal(t, p.box.Read("lines.txt"), "private\n")
		})
	}
}

func TestWorkThatNoRefHoldsIsSaved(t *testing.T) {
	t.Run("a rebase's autostash", func(t *testing.T) {
		p := copied(t)
		p.box.Commit("s", "s")
		p.box.Write("lines.txt", "set aside\n")
		_, err := p.box.Try("rebase", "--autostash", "--exec", "false", "main")
		assert.Assert(t, err != nil)
		p.must(p.Save(t.Context()))
		p.assertSaved(p.box.Git("rev-parse", p.box.Read(".git/rebase-merge/autostash")[:40]))
	})
	t.Run("another worktree's detached commit", func(t *testing.T) {
		p := copied(t)
		other := gittest.Dir{T: t, Path: tempDir(t)}
		p.box.Git("worktree", "add", "--detach", other.Path)
		own := other.Commit("s", "s")
		p.must(p.Save(t.Context()))
		p.assertSaved(own)
	})
	t.Run("a repository that was made anew inside", func(t *testing.T) {
		p := copied(t)
		assert.NilError(t, os.RemoveAll(p.box.Join(".git")))
		p.box.Git("init", "--initial-branch", "anew")
		own := p.box.Commit("s", "s")
		p.must(p.Save(t.Context()))
		p.assertSaved(own)
	})
}

func TestWorkInTheSandboxsOtherWorktreesIsSaved(t *testing.T) {
	p := copied(t)
	other := gittest.Dir{T: t, Path: tempDir(t)}
	p.box.Git("worktree", "add", "-b", "side", other.Path)
	other.Write("staged", "staged")
	other.Git("add", "staged")
	other.Write("README.md", "edited")
	latest := func() string {
		saved := p.must(p.Save(t.Context())).Saved
		assert.Assert(t, len(saved) > 0 && saved[len(saved)-1].Uncommitted, saved)
		return p.main.Git("diff", "--name-only", "topic", saved[len(saved)-1].Ref)
	}
	assert.Equal(t, latest(), "README.md\nstaged")

	// As when its folder went with the container.
	assert.NilError(t, os.RemoveAll(other.Path))
	assert.Equal(t, latest(), "staged")
}
