package gitsync

import (
	"testing"

	"gotest.tools/v3/assert"
)

func TestBothCommitted(t *testing.T) {
	p := copied(t)
	hostTip := p.host.Commit("h", "h")
	editLine(p.host, "1", "host")
	p.host.Write("notes", "private")
	p.box.Commit("s1", "1")
	p.box.Git("commit", "--allow-empty", "--author", "Other <other@example.com>", "-m", "[T-1] empty")
	editLine(p.box, "9", "sandbox")

	assert.Equal(t, p.out().Commits, 2)
	assert.Equal(t, subjects(p.host), "Write h; Write s1; [T-1] empty")
	assert.Equal(t, p.host.Git("rev-parse", "HEAD~2"), hostTip)
	assert.Equal(t, p.host.Git("log", "-1", "--format=%an"), "Other")
	assert.Equal(t, p.host.Read("lines.txt"), "host\n2\n3\n4\n5\n6\n7\n8\nsandbox\n")
	assert.Equal(t, status(p.host), " M lines.txt\n?? notes")
	assert.Equal(t, p.box.Head(), p.host.Head())
	assert.Equal(t, status(p.box), " M lines.txt")

	// The base is what the sandbox held, so the host's own files do not look deleted.
	p.box.Commit("s2", "2")
	p.out()
	assert.Equal(t, status(p.host), " M lines.txt\n?? notes")
	assert.Equal(t, p.host.Read("lines.txt"), "host\n2\n3\n4\n5\n6\n7\n8\nsandbox\n")
}

func TestReplayKeepsAMerge(t *testing.T) {
	p := copied(t)
	base := p.main.Commit("moved", "on")
	p.out()
	p.host.Commit("h", "h")
	p.box.Commit("s", "s")
	p.box.Git("merge", "--no-edit", "main")
	p.out()
	p.assertSame()
	assert.Equal(t, p.host.Git("rev-parse", "HEAD^2"), base)
	assert.Equal(t, p.host.Git("ls-files", "h", "s", "moved"), "h\nmoved\ns")
}

func TestTheBaseBranchIsNeverCopied(t *testing.T) {
	p := copied(t)
	base := p.main.Commit("moved", "on")
	p.out()
	p.host.Commit("h", "h")
	p.box.Commit("s", "s")
	p.box.Git("rebase", "main")
	p.out()
	p.assertSame()
	assert.Equal(t, p.host.Git("rev-parse", "HEAD~2"), base)
	assert.Equal(t, subjects(p.host), "Write s; Write h")
}

func TestTheHostsCommitsGoOnTopOfARewrite(t *testing.T) {
	p := copied(t)
	p.box.Commit("a", "1")
	p.out()
	old := p.host.Commit("h", "h")
	p.box.Git("commit", "--amend", "-m", "reworded")
	p.out()
	p.assertSame()
	assert.Equal(t, subjects(p.host), "reworded; Write h")
	p.assertSaved(old)
}

func TestBothSidesCommitASyncedFile(t *testing.T) {
	p := copied(t)
	p.box.Write("a", "1")
	p.out()
	p.host.Commit("a", "1")
	p.box.Git("add", "a")
	p.box.Git("commit", "-m", "duplicate")
	p.box.Commit("a", "2")
	p.out()
	p.assertSame()
	assert.Equal(t, subjects(p.host), "Write a; Write a")
	assert.Equal(t, p.host.Read("a"), "2")
}

func TestConflictsLeaveBothSidesAlone(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		work func(p *pair)
		path string
	}{
		"commits":          {func(p *pair) { p.host.Commit("a", "host"); p.box.Commit("a", "sandbox") }, "a"},
		"uncommitted edit": {func(p *pair) { p.host.Write("README.md", "host"); p.box.Commit("README.md", "sandbox") }, "README.md"},
		"untracked file":   {func(p *pair) { p.host.Write("a", "host"); p.box.Write("a", "sandbox") }, "a"},
		"ignored file": {func(p *pair) {
			p.host.Write(".env", "host")
			p.box.Write(".env", "sandbox")
			p.box.Git("add", "--force", ".env")
		}, ".env"},
		"ignored file where a folder goes": {func(p *pair) {
			p.host.Write(".env", "host")
			p.box.Write(".env/x", "sandbox")
			p.box.Git("add", "--force", ".env")
		}, ".env"},
		"ignored folder where a file goes": {func(p *pair) { p.host.Write("build/x", "host"); p.box.Write("build", "sandbox") }, "build/x"},
	} {
		t.Run(name, func(t *testing.T) {
			p := copied(t)
			c.work(p)
			before := picture(p.box)
			conflict := stopped[*ConflictError](p)
			assert.DeepEqual(t, conflict.Paths, []string{c.path})
			assert.Equal(t, p.host.Read(c.path), "host")
			assert.Equal(t, picture(p.box), before)
			assert.Assert(t, p.host.Git("grep", "sandbox", conflict.Saved.Ref) != "")
			assert.Equal(t, stopped[*ConflictError](p).Saved, conflict.Saved)
		})
	}
}

func TestBothRewrote(t *testing.T) {
	p := copied(t)
	p.box.Commit("a", "1")
	p.out()
	p.host.Git("commit", "--amend", "-m", "host")
	p.box.Git("commit", "--amend", "-m", "sandbox")
	assert.Assert(t, stopped[*ConflictError](p).Rewritten)
	p.assertSaved(p.box.Head())
}

func TestAConflictMergedByHandIsSettled(t *testing.T) {
	p := copied(t)
	p.host.Commit("a", "host")
	p.box.Commit("a", "sandbox")
	_, _ = p.host.Try("merge", stopped[*ConflictError](p).Saved.Ref)
	p.host.Write("a", "both")
	p.host.Git("commit", "--all", "--no-edit")
	p.out()
	p.assertSame()
	assert.Equal(t, p.box.Read("a"), "both")
}
