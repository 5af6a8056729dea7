package gitsync

import (
	"os"
	"os/exec"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
)

func commitMessage(message string) func(gittest.Dir) {
	return func(d gittest.Dir) {
		d.Write("file", "content")
		d.Git("add", "file")
		d.Git("commit", "--cleanup=verbatim", "-m", message)
	}
}

func remove(d gittest.Dir, name string) { assert.NilError(d.T, os.RemoveAll(d.Join(name))) }

// awkwardWork is what a sandbox may do, and the host must then have exactly.
var awkwardWork = map[string]func(d gittest.Dir){
	"one commit":    func(d gittest.Dir) { d.Commit("a", "a") },
	"three commits": func(d gittest.Dir) { d.Commit("a", "1"); d.Commit("a", "2"); d.Commit("b", "3") },
	"empty commit":  func(d gittest.Dir) { d.Git("commit", "--allow-empty", "-m", "empty") },
	"CRLF file":     func(d gittest.Dir) { d.Commit("dos", "a\r\nb\r\n"); d.Commit("dos", "a\r\nc\r\n") },
	"bracket":       commitMessage("[T-1] x"),
	"dashes":        commitMessage("subject\n\nabove\n---\nbelow\n"),
	"quoted diff":   commitMessage("subject\n\ndiff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n"),
	"merge with its own edits": func(d gittest.Dir) {
		conflictingMerge(d)
		d.Write("clash", "resolved")
		d.Write("extra", "only in the merge")
		d.Git("add", ".")
		d.Git("commit", "--no-edit")
	},
	"signed commit": func(d gittest.Dir) {
		key := d.Join(".git/key")
		assert.NilError(d.T, exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key).Run())
		d.Git("-c", "gpg.format=ssh", "-c", "user.signingkey="+key, "commit", "-S", "--allow-empty", "-m", "signed")
	},
	"staged":    func(d gittest.Dir) { d.Write("README.md", "staged"); d.Git("add", ".") },
	"unstaged":  func(d gittest.Dir) { d.Write("README.md", "unstaged") },
	"untracked": func(d gittest.Dir) { d.Write("deep/new", "untracked") },
	"deleted":   func(d gittest.Dir) { remove(d, "README.md"); d.Git("rm", "--quiet", "--cached", "lines.txt") },
	"staged and edited again": func(d gittest.Dir) {
		d.Write("README.md", "staged")
		d.Git("add", ".")
		d.Write("README.md", "edited")
	},
	"staged rename": func(d gittest.Dir) { d.Git("mv", "lines.txt", "moved.txt") },
	"intent to add": func(d gittest.Dir) {
		d.Write("so*on", "x")
		d.Write("sooon", "y")
		d.Git("--literal-pathspecs", "add", "-N", "so*on")
	},
	"binary":     func(d gittest.Dir) { d.Commit("bin", "\x00\x01"); d.Write("bin", "\x00\xff\x02") },
	"Latin-1":    func(d gittest.Dir) { d.Write("README.md", "gr\xf6\xdfe\n") },
	"executable": func(d gittest.Dir) { assert.NilError(d.T, os.Chmod(d.Join("README.md"), 0o755)) },
	"links": func(d gittest.Dir) {
		assert.NilError(d.T, os.Symlink("README.md", d.Join("link")))
		assert.NilError(d.T, os.Symlink("nowhere", d.Join("dangling")))
	},
	"odd names": func(d gittest.Dir) {
		for _, name := range []string{"größe", "a b", "new\nline", "-dash", `q"uote`, "$(x)", ":(top)"} {
			d.Write(name, name)
		}
	},
	"file becomes folder": func(d gittest.Dir) { remove(d, "README.md"); d.Write("README.md/inside", "x") },
	"folder becomes link": func(d gittest.Dir) {
		d.Commit("dir/file", "x")
		remove(d, "dir")
		assert.NilError(d.T, os.Symlink(".", d.Join("dir")))
	},
}

func TestOutGivesTheHostTheSameState(t *testing.T) {
	t.Parallel()
	for name, work := range awkwardWork {
		t.Run(name, func(t *testing.T) {
			p := copied(t)
			work(p.box)
			want := picture(p.box)
			assert.Assert(t, p.out().HostChanged)
			assert.Equal(t, picture(p.host), want)

			refs := p.main.Git("for-each-ref")
			assert.Assert(t, !p.out().HostChanged)
			assert.Assert(t, !p.must(p.In(t.Context(), true)).SandboxChanged)
			assert.Equal(t, picture(p.host), want)
			assert.Equal(t, picture(p.box), want)
			assert.Equal(t, p.main.Git("for-each-ref"), refs)
		})
	}
}

func TestOutWithNothingNewLeavesTheHostsWork(t *testing.T) {
	p := copied(t)
	p.host.Commit("a", "a")
	p.host.Write("b", "b")
	before := picture(p.host)
	assert.Assert(t, !p.out().HostChanged)
	assert.Equal(t, picture(p.host), before)
}

func TestRoundTripsDoNotDrift(t *testing.T) {
	p := copied(t)
	want := picture(p.host)
	p.out()
	p.in()
	assert.Equal(t, picture(p.host), want)
	p.box.Commit("a", "a")
	assert.Equal(t, p.out().Commits, 1)
	assert.Equal(t, len(p.in().Saved), 0)
	p.assertSame()
}

func TestASyncedDirtyFileIsThenCommittedOrDeleted(t *testing.T) {
	p := copied(t)
	p.box.Write("kept", "1")
	p.box.Write("dropped", "1")
	p.out()
	p.box.Commit("kept", "2")
	remove(p.box, "dropped")
	p.out()
	p.assertSame()
	assert.Equal(t, subjects(p.host), "Write kept")
}

func TestTheHostFollowsARewriteAndKeepsTheOldTip(t *testing.T) {
	t.Parallel()
	for name, args := range map[string][]string{
		"amend":  {"commit", "--amend", "--all", "--no-edit"},
		"reword": {"commit", "--amend", "-m", "reworded"},
		"reset":  {"reset", "--hard", "HEAD^"},
	} {
		t.Run(name, func(t *testing.T) {
			p := copied(t)
			old := p.box.Commit("a", "1")
			p.out()
			p.box.Write("a", "2")
			p.box.Git(args...)
			p.out()
			p.assertSame()
			p.assertSaved(old)
		})
	}
}

func TestOtherRefsAreSavedOnce(t *testing.T) {
	p := copied(t)
	var commits []string
	for _, content := range []string{"first", "second"} {
		p.box.Write("README.md", content)
		p.box.Git("stash")
		commits = append(commits, p.box.Git("rev-parse", "stash"))
	}
	p.box.Git("switch", "--create", "side/größe")
	commits = append(commits, p.box.Commit("side", "side"))
	p.box.Git("switch", "--detach", "topic")
	commits = append(commits, p.box.Commit("tagged", "tagged"))
	p.box.Git("tag", "-a", "v9", "-m", "v9")
	p.box.Git("switch", "main")
	commits = append(commits, p.box.Commit("on-base", "on base"))
	p.box.Git("switch", "topic")
	p.main.Commit("moved", "on")

	assert.Equal(t, len(p.out().Saved), len(commits))
	for _, commit := range commits {
		p.assertSaved(commit)
	}
	assert.Equal(t, len(p.out().Saved), 0)
}

func TestOutSavesAndPausesOnAHalfDoneState(t *testing.T) {
	t.Parallel()
	for name, work := range map[string]func(p *pair) string{
		"sandbox merging": func(p *pair) string { return conflictingMerge(p.box) },
		"sandbox rebasing": func(p *pair) string {
			own := conflictingMerge(p.box)
			p.box.Git("merge", "--abort")
			_, _ = p.box.Try("rebase", "other")
			return own
		},
		"sandbox detached": func(p *pair) string { p.box.Git("switch", "--detach"); return p.box.Commit("a", "a") },
		"host merging":     func(p *pair) string { conflictingMerge(p.host); return p.box.Commit("a", "a") },
		"host elsewhere":   func(p *pair) string { p.host.Git("switch", "--create", "else"); return p.box.Commit("a", "a") },
	} {
		t.Run(name, func(t *testing.T) {
			p := copied(t)
			commit := work(p)
			p.box.Write("draft", "draft")
			before := picture(p.box)
			paused := stopped[*PausedError](p)
			p.assertSaved(commit)
			assert.Equal(t, p.host.Git("show", paused.Saved.Ref+":draft"), "draft")
			assert.Equal(t, picture(p.box), before)
		})
	}
}

func TestSaveKeepsWorkThatTheHostDiscardedAfterASync(t *testing.T) {
	p := copied(t)
	commit := p.box.Commit("a", "a")
	p.box.Write("b", "b")
	p.out()
	assert.Assert(t, !p.must(p.Save(t.Context())).Unsynced)
	p.host.Git("reset", "--hard", "HEAD^")
	assert.Assert(t, p.must(p.Save(t.Context())).Unsynced)
	p.assertSaved(commit)
}

func TestPatchesReproduceTheFiles(t *testing.T) {
	t.Parallel()
	for name, work := range awkwardWork {
		t.Run(name, func(t *testing.T) {
			p := copied(t)
			p.box.Commit("first", "first")
			work(p.box)
			before := picture(p.host) + p.main.Git("for-each-ref")
			files, err := p.WritePatches(t.Context(), tempDir(t))
			assert.NilError(t, err)
			assert.Equal(t, picture(p.host)+p.main.Git("for-each-ref"), before)

			p.host.Git(append([]string{"am", "--3way"}, files...)...)
			p.box.Git("add", "--all")
			assert.Equal(t, p.host.Git("rev-parse", "HEAD^{tree}"), p.box.Git("write-tree"))
		})
	}
}
