package gitsync

import (
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
)

// inBothModes runs test on a sandbox of the repository that prepare returns.
func inBothModes(t *testing.T, prepare func(*testing.T) gittest.Dir, test func(*testing.T, *pair)) {
	t.Parallel()
	for name, shared := range map[string]bool{"copy": false, "mount": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, attach(t, prepare(t), shared))
		})
	}
}

func roundTrip(t *testing.T, p *pair) {
	t.Helper()
	p.started()
	assert.Equal(t, status(p.box), "")
	p.box.Git("log")
	p.box.Git("fetch")
	commit := p.box.Commit("a", "a")
	p.out()
	assert.Equal(t, p.host.Head(), commit)
	assert.Equal(t, status(p.host), "")
	p.host.Git("commit", "--amend", "-m", "rewritten")
	p.main.Git("reflog", "expire", "--expire=now", "--all")
	p.main.Git("gc", "--quiet", "--prune=now")
	p.box.Commit("b", "b")
	p.out()
	assert.Equal(t, subjects(p.host), "rewritten; Write b")
	assert.Equal(t, p.box.Head(), p.host.Head())
	assert.Equal(t, status(p.box)+status(p.host), "")
}

func TestUnusualClones(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--depth=1", "--shared", "--filter=blob:none", "--sparse", "--config=core.autocrlf=true"} {
		t.Run(flag, func(t *testing.T) {
			inBothModes(t, func(t *testing.T) gittest.Dir {
				origin := newMain(t)
				origin.Commit("folder/file", "old\n")
				origin.Commit("folder/file", "new\n")
				origin.Git("config", "uploadpack.allowFilter", "true")
				clone, source := gittest.Dir{T: t, Path: filepath.Join(tempDir(t), "clone")}, "file://"+origin.Path
				if flag == "--shared" {
					source = origin.Path
				}
				origin.Git("clone", flag, source, clone.Path)
				return clone
			}, roundTrip)
		})
	}
}

func TestSHA256Repository(t *testing.T) {
	inBothModes(t, func(t *testing.T) gittest.Dir {
		main := gittest.Dir{T: t, Path: tempDir(t)}
		main.Git("init", "--object-format=sha256")
		main.Commit("README.md", "hello")
		return main
	}, roundTrip)
}

func TestSettingsAreCopiedWithoutCredentials(t *testing.T) {
	inBothModes(t, func(t *testing.T) gittest.Dir {
		main := newMain(t)
		main.Write(".git/info/exclude", "*.local\n")
		main.Write(".git/personal", "*.swp\n")
		main.Git("config", "core.excludesFile", main.Join(".git/personal"))
		main.Git("config", "user.name", `A "quoted" \ name`)
		main.Git("remote", "add", "origin", "https://user:s3cret@example.com/app.git")
		return main
	}, func(t *testing.T, p *pair) {
		p.started()
		p.box.Write("a.local", "x")
		p.box.Write("a.swp", "x")
		assert.Equal(t, status(p.box), "")
		assert.Equal(t, p.box.Git("config", "user.name"), `A "quoted" \ name`)
		assert.Assert(t, !strings.Contains(p.box.Git("config", "--list"), "s3cret"))
	})
}

func withSubmodule(t *testing.T) gittest.Dir {
	main := newMain(t)
	main.Git("submodule", "add", gittest.Init(t, filepath.Join(tempDir(t), "lib")).Path, "vendor/my lib")
	main.Git("commit", "-m", "Add a submodule")
	return main
}

func TestSubmodule(t *testing.T) {
	inBothModes(t, withSubmodule, func(t *testing.T, p *pair) {
		p.host.Git("submodule", "update", "--init")
		roundTrip(t, p)
		assert.Equal(t, p.box.Read("vendor/my lib/README.md"), "hello\n")
		assert.Equal(t, len(p.must(p.Save(t.Context())).Stranded), 0)
		if p.Layout.SharedWorktree {
			assert.Equal(t, p.box.Git("ls-files", "-t", "vendor"), "S vendor/my lib")
			return
		}
		p.box.Write("vendor/my lib/README.md", "edited")
		assert.DeepEqual(t, p.must(p.Save(t.Context())).Stranded, []string{"vendor/my lib"})
	})
}

func TestNestedRepositoriesAreStranded(t *testing.T) {
	p := copied(t)
	gittest.Empty(t, p.box.Join("new one")).Write("file", "x")
	gittest.Init(t, p.box.Join("added"))
	p.box.Git("add", "added")
	p.box.Write("plain", "plain")
	assert.DeepEqual(t, p.out().Stranded, []string{"new one", "added"})
	assert.Equal(t, p.host.Read("plain"), "plain")
}

func TestLFS(t *testing.T) {
	inBothModes(t, func(t *testing.T) gittest.Dir {
		main := newMain(t)
		main.Git("lfs", "install", "--local", "--skip-repo")
		main.Commit(".gitattributes", "*.big filter=lfs -text\n")
		main.Commit("old.big", "from the host")
		return main
	}, func(t *testing.T, p *pair) {
		p.started()
		assert.Equal(t, p.box.Read("old.big"), "from the host")
		assert.Equal(t, status(p.box), "")
		p.box.Write("old.big", "stashed")
		p.box.Git("stash")
		assert.Equal(t, p.box.Read("old.big"), "from the host")

		p.box.Commit("new.big", "from the sandbox")
		p.out()
		assert.Equal(t, status(p.host), "")
		assert.Assert(t, strings.HasPrefix(p.host.Git("show", "HEAD:new.big"), "version https://git-lfs"))
		remove(p.host, "new.big")
		p.host.Git("checkout", "new.big")
		assert.Equal(t, p.host.Read("new.big"), "from the sandbox")
	})
}
