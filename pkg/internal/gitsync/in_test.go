package gitsync

import (
	"os"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
)

func TestInCleanRepository(t *testing.T) {
	t.Parallel()
	p := attach(t, newMain(t), false).started()
	p.assertSame()
	assert.Equal(t, p.box.Git("branch", "--show-current"), "topic")
	assert.Assert(t, !p.in().SandboxChanged)
}

func TestInSendsUnpushedCommitsAndNoUncommittedWork(t *testing.T) {
	p := copied(t)
	unpushed := p.host.Commit("a", "a")
	p.host.Write("a", "edited")
	p.host.Write("notes", "private")
	assert.Assert(t, p.in().SandboxChanged)
	assert.Equal(t, p.box.Head(), unpushed)
	assert.Equal(t, status(p.box), "")
	assert.Equal(t, p.box.Read("a"), "a")

	p.must(p.In(t.Context(), true))
	p.assertSame()
}

func TestInResetsADivergedSandboxAndSavesItsWork(t *testing.T) {
	p := copied(t)
	p.host.Commit("a", "host")
	p.box.Commit("b", "sandbox")
	p.box.Write("staged", "1")
	p.box.Git("add", "staged")
	p.box.Write("untracked", "2")
	p.box.Write("build/cache", "kept")
	lost := picture(p.box)

	saved := p.in().Saved
	p.assertSame()
	assert.Equal(t, p.box.Read("build/cache"), "kept")
	assert.Assert(t, len(saved) == 1 && saved[0].Uncommitted)
	p.host.Git("switch", "--create", "rescue", saved[0].Ref+"^")
	p.host.Git("stash", "apply", "--index", saved[0].Ref)
	assert.Equal(t, picture(p.host), lost)
}

func TestInEndsAMergeInTheSandbox(t *testing.T) {
	p := copied(t)
	own := conflictingMerge(p.box)
	p.in()
	p.assertSame()
	p.assertSaved(own)
	assert.Assert(t, !p.out().HostChanged)
}

// conflictingMerge leaves d in the middle of a merge, and returns its HEAD.
func conflictingMerge(d gittest.Dir) string {
	d.Git("switch", "--quiet", "--create", "other")
	d.Commit("clash", "other")
	d.Git("switch", "--quiet", "topic")
	head := d.Commit("clash", "topic")
	_, err := d.Try("merge", "other")
	assert.Assert(d.T, err != nil)
	return head
}

func TestBaseAndTagsAreRefreshed(t *testing.T) {
	for name, start := range map[string]func(*testing.T) *pair{"copy": copied, "mount": mounted} {
		t.Run(name, func(t *testing.T) {
			p := start(t)
			p.box.Commit("work", "work")
			p.out()
			base := p.main.Commit("moved", "on")
			p.main.Git("tag", "-a", "v1", "-m", "v1")
			p.out()
			p.box.Git("fetch")
			assert.Equal(t, p.box.Git("rev-parse", "main", "origin/main", "v1^{commit}"), base+"\n"+base+"\n"+base)
			p.box.Git("rebase", "main")
			p.out()
			p.assertSame()
			assert.Equal(t, p.host.Git("rev-parse", "HEAD^"), base)
			assert.Equal(t, status(p.host), "")

			p.main.Git("tag", "--delete", "v1")
			p.main.Git("gc", "--quiet", "--prune=now")
			assert.Equal(t, len(p.out().Saved), 0)
			assert.Equal(t, p.box.Git("tag"), "")
		})
	}
}

func TestEmptyRepository(t *testing.T) {
	t.Parallel()
	main := gittest.Empty(t, filepath.Join(tempDir(t), "main"))
	p := newPair(t, tempDir(t), main, main.Path, "main", false).started()
	assert.Assert(t, !p.out().HostChanged)
	p.box.Write("draft", "draft")
	p.out()
	p.assertSame()
	p.box.Commit("first", "first")
	assert.Equal(t, p.out().Commits, 1)
	p.assertSame()
}

func TestALostRepositoryDeletesNothingOnTheHost(t *testing.T) {
	p := copied(t)
	assert.NilError(t, os.RemoveAll(p.box.Join(".git")))
	p.box.Write("left", "behind")
	before := picture(p.host)
	saved := p.out().Saved
	assert.Equal(t, picture(p.host), before)
	assert.Equal(t, p.host.Git("show", saved[0].Ref+":left"), "behind")
	p.in()
	p.assertSame()
}
