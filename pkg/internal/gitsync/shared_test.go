package gitsync

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

func (p *pair) assertClean() {
	p.t.Helper()
	p.assertSame()
	assert.Equal(p.t, status(p.host), "")
}

func TestSharedCommitsGoBothWays(t *testing.T) {
	p := mounted(t)
	p.assertClean()
	p.box.Commit("s", "s")
	file, err := os.Stat(p.host.Join("s"))
	assert.NilError(t, err)
	p.must(p.Follow(t.Context()))
	p.assertClean()
	p.host.Commit("h", "h")
	p.must(p.Follow(t.Context()))
	p.assertClean()

	p.box.Commit("s2", "s")
	p.host.Commit("h2", "h")
	p.out()
	p.assertClean()
	assert.Equal(t, subjects(p.host), "Write s; Write h; Write h2; Write s2")
	after, err := os.Stat(p.host.Join("s"))
	assert.NilError(t, err)
	assert.Assert(t, os.SameFile(file, after) && file.ModTime().Equal(after.ModTime()))
}

func TestSharedKeepsAPartlyStagedIndex(t *testing.T) {
	p := mounted(t)
	original := p.host.Read("lines.txt")
	editLine(p.host, "1", "staged")
	p.host.Git("add", "lines.txt")
	p.host.Write("intended", "x")
	p.host.Git("add", "-N", "intended")
	p.box.Write("lines.txt", original)
	editLine(p.box, "9", "committed")
	p.box.Git("commit", "--all", "-m", "same file")
	editLine(p.host, "1", "staged")
	editLine(p.host, "5", "unstaged")

	assert.Equal(t, len(p.out().Saved), 0)
	assert.Equal(t, p.host.Head(), p.box.Head())
	assert.Equal(t, p.host.Git("show", ":lines.txt"), "staged\n2\n3\n4\n5\n6\n7\n8\ncommitted")
	assert.Equal(t, status(p.host), " A intended\nMM lines.txt")
}

func TestSharedTakesTheSideThatMatchesTheDisk(t *testing.T) {
	p := mounted(t)
	p.box.Commit("a", "agent's line")
	p.host.Commit("a", "corrected")
	p.out()
	p.assertClean()

	p.host.Commit("b", "user's line")
	p.box.Commit("b", "first try")
	p.box.Commit("b", "second try")
	p.out()
	p.assertClean()
}

func TestSharedConflictIsResolvedBySyncIn(t *testing.T) {
	p := mounted(t)
	own := p.box.Commit("a", "sandbox")
	p.host.Commit("a", "host")
	p.host.Write("a", "neither")
	assert.DeepEqual(t, stopped[*ConflictError](p).Paths, []string{"a"})
	p.in()
	p.assertSame()
	p.assertSaved(own)
	assert.Equal(t, p.host.Read("a"), "neither")
}

func TestSharedPausesAndResumes(t *testing.T) {
	p := mounted(t)
	p.host.Git("switch", "--create", "else")
	commit := p.box.Commit("a", "a")
	_, err := p.Follow(t.Context())
	assert.ErrorType(t, err, (*PausedError)(nil))
	p.assertSaved(commit)
	p.host.Git("switch", "topic")
	p.out()
	p.assertClean()

	conflictingMerge(p.box)
	before := picture(p.box)
	_, err = p.Follow(t.Context())
	assert.ErrorContains(t, err, "the sandbox is in the middle of a merge")
	assert.Equal(t, picture(p.box), before)
	assert.Equal(t, p.host.Head(), commit)
	p.box.Git("commit", "--all", "--no-edit")
	p.out()
	p.assertClean()
}

func TestSharedSurvivesTheHostsRewriteAndGC(t *testing.T) {
	p := mounted(t)
	for round := range 2 {
		p.host.Commit("a", fmt.Sprint(round))
		p.out()
		p.box.Git("branch", fmt.Sprint("at-", round))
		p.host.Git("reset", "--hard", "main")
		p.out()
	}
	p.box.Git("gc", "--quiet", "--prune=now")
	for _, saved := range savedWork(p) {
		p.main.Git("update-ref", "-d", saved.Ref)
	}
	p.main.Git("reflog", "expire", "--expire=now", "--all")
	p.main.Git("gc", "--quiet", "--prune=now")
	p.assertValid()
	assert.Equal(t, p.box.Git("show", "at-0:a"), "0")
}

func savedWork(p *pair) []Saved {
	list, err := p.Archive.List(context.Background())
	assert.NilError(p.t, err)
	return list
}

func TestPollingNeverMakesTheUsersGitFail(t *testing.T) {
	p := mounted(t)
	stop, failures := make(chan struct{}), make(chan error)
	go func() {
		var all error
		for {
			select {
			case <-stop:
				failures <- all
				return
			default:
				_, err := p.Follow(t.Context())
				all = errors.Join(all, err)
			}
		}
	}()
	for i := range 50 {
		p.host.Write("a", fmt.Sprint(i))
		p.host.Git("add", "a")
		p.box.Git("add", "a")
	}
	close(stop)
	assert.NilError(t, <-failures)
}

func TestAGlanceChangesOnlyWithWork(t *testing.T) {
	p := mounted(t)
	for name, change := range map[string]func(){
		"a commit in the sandbox": func() { p.box.Commit("s", "s") },
		"a commit on the host":    func() { p.host.Commit("h", "h") },
		"the base moves": func() {
			p.host.Git("update-ref", "refs/heads/main", p.host.Git("commit-tree", "-pmain", "-mOn", "main^{tree}"))
		},
		"a tag": func() { p.host.Git("tag", "v1") },
	} {
		p.must(p.Follow(t.Context()))
		before := p.Glance(t.Context())
		assert.Assert(t, before != "")
		assert.Equal(t, p.Glance(t.Context()), before)
		change()
		assert.Check(t, p.Glance(t.Context()) != before, name)
	}
}

func TestASyncOfAFewCommitsLeavesNoPack(t *testing.T) {
	p := mounted(t)
	packs := func() string {
		_, counts, _ := strings.Cut(p.host.Git("count-objects", "-v"), "packs: ")
		return strings.Fields(counts)[0]
	}
	before := packs()
	for _, name := range []string{"a", "b", "c"} {
		p.box.Commit(name, name)
		p.must(p.Follow(t.Context()))
	}
	p.assertClean()
	assert.Equal(t, packs(), before)
}
