package gitsync

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
)

// configure changes the host's settings, syncs as the next command would, and returns the warnings.
func (p *pair) configure(keysAndValues ...string) string {
	p.t.Helper()
	for ; len(keysAndValues) > 0; keysAndValues = keysAndValues[2:] {
		p.main.Git("config", keysAndValues[0], keysAndValues[1])
	}
	p.reopen()
	return strings.Join(p.must(p.SyncBothWays(p.t.(*testing.T).Context())).Warnings, "\n")
}

func writeHook(d gittest.Dir, name string) {
	d.Write(name, "#!/bin/sh\necho refused by "+name+"\nexit 1\n")
	assert.NilError(d.T, os.Chmod(d.Join(name), 0o755))
}

// commitSays tries an empty commit in the sandbox, and returns what git printed.
func (p *pair) commitSays() string {
	said, _ := p.box.Try("commit", "--quiet", "--allow-empty", "--message", "Try")
	return said
}

func TestTrackedHooksRunInside(t *testing.T) {
	inBothModes(t, func(t *testing.T) gittest.Dir {
		main := newMain(t)
		writeHook(main, "my hooks/pre-commit")
		writeHook(main, ".husky/pre-commit")
		main.Git("add", ".")
		main.Git("commit", "--message", "Add hooks")
		return main
	}, func(t *testing.T, p *pair) {
		p.started()
		for _, folder := range []string{"my hooks", p.main.Join("my hooks"), p.host.Join("my hooks")} {
			assert.Equal(t, p.configure("core.hooksPath", folder), "")
			assert.Equal(t, p.commitSays(), "refused by my hooks/pre-commit", folder)
			assert.Equal(t, p.box.Git("config", "core.hooksPath"), "my hooks")
		}

		// Husky generates this folder, and ignores it.
		p.main.Write(".husky/_/h", "")
		assert.Equal(t, p.configure("core.hooksPath", ".husky/_"), "")
		assert.Equal(t, p.commitSays(), "refused by .husky/pre-commit")
		assert.Equal(t, p.host.Git("status", "--porcelain", "--ignored"), "")

		p.main.Git("config", "--unset", "core.hooksPath")
		assert.Equal(t, p.configure(), "")
		assert.Equal(t, p.commitSays(), "")

		assert.NilError(t, os.Symlink("../../my hooks/pre-commit", p.main.Join(".git/hooks/pre-commit")))
		assert.Equal(t, p.configure(), "")
		assert.Equal(t, p.commitSays(), "refused by my hooks/pre-commit")
	})
}

func TestHooksThatCannotRunAreNamedOnce(t *testing.T) {
	p := mounted(t)
	writeHook(p.main, ".git/hooks/commit-msg")
	p.main.Write(".git/hooks/pre-commit", "not executable")
	p.main.Git("lfs", "update")
	warning := p.configure()
	assert.Check(t, cmp.Regexp(`commit-msg in \S*hooks, .*core.hooksPath`, warning))
	assert.Check(t, !strings.Contains(warning, "pre-") && !strings.Contains(warning, "post-"), warning)
	assert.Equal(t, p.configure("alias.st", "status"), "")

	global := gittest.Dir{T: t, Path: tempDir(t)}
	writeHook(global, "pre-commit")
	assert.Check(t, cmp.Contains(p.configure("core.hooksPath", global.Path), "pre-commit in "+global.Path))
	writeHook(p.main, "build/pre-rebase")
	assert.Check(t, cmp.Contains(p.configure("core.hooksPath", "build"), "pre-rebase in "))
	assert.Equal(t, p.configure("core.hooksPath", os.DevNull), "")
	assert.Equal(t, p.commitSays(), "")
}

func TestPreferencesComeWithoutSecretsOrPrograms(t *testing.T) {
	p := copied(t)
	p.main.Write(".git/template", "Why:\n")
	p.host.Commit("ignore-these", "*.tmp\n")
	wanted := []string{
		"alias.last", `log -1 --format="%s\t#;"`, "alias.hi", "!f() { echo hi; }; f", "pull.rebase", "true",
		"rebase.autoSquash", "true", "merge.conflictStyle", "zdiff3", "diff.algorithm", "histogram",
		`diff.a"b.xfuncname`, "^def", "merge.ours.driver", "true", "color.diff.old", "red bold",
	}
	warning := p.configure(append([]string{
		"commit.template", p.main.Join(".git/template"), "core.excludesFile", "ignore-these",
		"alias.up", "push https://ada:s3cret@example.com/app", "alias.api", "!curl -H 'Authorization: s3cret' x",
		"http.extraHeader", "s3cret", "credential.helper", "s3cret", "url.https://s3cret@x/.insteadOf", "x:",
		"core.editor", "s3cret", "diff.external", "s3cret", "diff.x.textconv", "s3cret", "filter.crypt.clean", "s3cret",
	}, wanted...)...)
	for ; len(wanted) > 0; wanted = wanted[2:] {
		assert.Check(t, cmp.Equal(p.box.Git("config", "--default=", wanted[0]), wanted[1]))
	}
	assert.Check(t, !strings.Contains(p.box.Git("config", "--list")+warning, "s3cret"))
	for _, named := range []string{"alias.api", "alias.up", "filter.crypt"} {
		assert.Check(t, cmp.Contains(warning, named))
	}
	assert.Equal(t, p.box.Git("hi"), "hi")
	template, err := os.ReadFile(p.box.Git("config", "commit.template"))
	assert.NilError(t, err)
	assert.Equal(t, string(template), "Why:\n")
	p.box.Write("a.tmp", "")
	assert.Equal(t, status(p.box), "")
}

func TestNoFileIsReadThroughALinkOfTheSandbox(t *testing.T) {
	p := mounted(t)
	p.main.Write(".git/private", "s3cret")
	assert.NilError(t, os.Symlink(p.main.Join(".git/private"), p.box.Join("settings")))
	for _, key := range []string{"commit.template", "core.excludesFile", "core.attributesFile"} {
		p.main.Git("config", key, p.host.Join("settings"))
	}
	p.configure()
	found, _ := p.box.Try("--git-dir", "absent", "-C", p.Layout.GitDir, "grep", "--no-index", "-l", "s3cret")
	assert.Equal(t, found, "")
}

func TestRecordedResolutionsAreUsedInside(t *testing.T) {
	p := copied(t)
	conflict := func(d gittest.Dir) {
		d.Git("switch", "--detach", "main")
		theirs := d.Commit("README.md", "theirs\n")
		d.Git("switch", "--detach", "main")
		d.Commit("README.md", "ours\n")
		_, err := d.Try("merge", theirs)
		assert.Assert(t, err != nil)
	}
	// The folder alone turns rerere on.
	assert.NilError(t, os.Mkdir(filepath.Join(p.Repo.CommonDir, "rr-cache"), 0o755))
	conflict(p.main)
	p.configure()
	p.main.Write("README.md", "resolved\n")
	p.main.Git("commit", "--all", "--no-edit")

	p.configure()
	conflict(p.box)
	assert.Equal(t, p.box.Read("README.md"), "resolved\n")
}

func TestTheHostsPrivateEditsAreLeftOutInside(t *testing.T) {
	const odd = "a \"größe\"\n.txt"
	t.Parallel()
	for _, flag := range hidingFlags {
		t.Run(flag, func(t *testing.T) {
			inBothModes(t, func(t *testing.T) gittest.Dir {
				main := newMain(t)
				main.Commit(odd, "public\n")
				return main
			}, func(t *testing.T, p *pair) {
				commitAll := func() string {
					p.box.Write("work", p.box.Head())
					p.box.Git("add", "--all")
					p.box.Git("commit", "--message", "All")
					p.out()
					return p.host.Git("show", "--format=", "--name-only")
				}
				hideEdit(p.host, flag)
				p.started()
				assert.Equal(t, commitAll(), "work")

				p.host.Git("update-index", flag, odd)
				p.host.Write(odd, "private\n")
				p.configure()
				assert.Equal(t, p.box.Git("ls-files", "-v"), p.host.Git("ls-files", "-v"))
				assert.Equal(t, commitAll(), "work")

				// The user commits a change to the file, and goes on with the private edit.
				unflag := strings.Replace(flag, "--", "--no-", 1)
				p.host.Git("update-index", unflag, "lines.txt")
				p.host.Commit("lines.txt", "public\n")
				hideEdit(p.host, flag)
				p.configure()
				assert.Equal(t, p.box.Git("ls-files", "-v"), p.host.Git("ls-files", "-v"))
				assert.Equal(t, commitAll(), "work")
				assert.Equal(t, p.host.Read("lines.txt")+p.host.Read(odd), "private\nprivate\n")
				if !p.Layout.SharedWorktree {
					assert.Equal(t, p.box.Read("lines.txt"), "public\n")
				}

				p.host.Git("update-index", unflag, "lines.txt")
				p.configure()
				assert.Equal(t, commitAll(), "lines.txt\nwork")
			})
		})
	}
}

func TestANewMarkIsSeenAtAGlance(t *testing.T) {
	p := mounted(t)
	before := p.Glance(t.Context())
	hideEdit(p.host, "--skip-worktree")
	assert.Assert(t, p.Glance(t.Context()) != before)

	// A file that only the host's index has must not hold up the others.
	p.host.Write("a-new-file", "")
	p.host.Git("add", "a-new-file")
	p.host.Git("update-index", "--skip-worktree", "a-new-file")
	p.must(p.Follow(t.Context()))
	assert.Equal(t, p.box.Git("ls-files", "-v", "lines.txt"), "S lines.txt")
}

func TestASharedSubmoduleGetsAPrivateRepository(t *testing.T) {
	t.Parallel()
	main, lib := newMain(t), gittest.Init(t, filepath.Join(tempDir(t), "lib"))
	lib.Git("submodule", "add", gittest.Init(t, filepath.Join(tempDir(t), "inner")).Path, "inner")
	lib.Git("commit", "-m", "Add a submodule")
	main.Git("submodule", "add", lib.Path, "vendor/my lib")
	main.Git("commit", "-m", "Add a submodule")
	p := attach(t, main, true).started()
	p.host.Git("submodule", "update", "--init", "--recursive")
	onHost := gittest.Dir{T: t, Path: p.host.Join("vendor/my lib")}
	onHost.Git("remote", "set-url", "origin", "https://ada:s3cret@example.com/lib")
	inside := func(name, folder string) gittest.Dir {
		gitDir, path := filepath.Join(p.Layout.GitDir, "modules", name), p.host.Join(folder)
		return gittest.Dir{T: t, Path: path, Env: []string{"GIT_DIR=" + gitDir, "GIT_WORK_TREE=" + path}}
	}
	module := inside("vendor/my lib", "vendor/my lib")

	for range 2 {
		p.configure()
		assert.Equal(t, module.Git("log", "-1", "--format=%H"), onHost.Head())
		module.Git("log")
		assert.Equal(t, status(module), "")
		onHost.Commit("later", onHost.Head())
	}
	assert.Equal(t, status(inside("vendor/my lib/modules/inner", "vendor/my lib/inner")), "")
	assert.Check(t, !strings.Contains(module.Git("config", "--list"), "s3cret"))
	p.box.Git("gc", "--quiet", "--prune=now")
	module.Git("fsck")
}

func TestASubmodulesOwnCommitsAreNeverLostOrNamedByTheBranch(t *testing.T) {
	inBothModes(t, withSubmodule, func(t *testing.T, p *pair) {
		p.host.Git("submodule", "update", "--init")
		p.started()
		onHost, inside := gittest.Dir{T: t, Path: p.host.Join("vendor/my lib")}, p.moduleInside("vendor/my lib")
		stranded := func() string { return strings.Join(p.must(p.Save(t.Context())).Stranded, ",") }

		own := inside.Commit("README.md", "patched\n")
		p.box.Git("add", "--all")
		assert.Equal(t, status(p.box), "")
		assert.DeepEqual(t, p.out().Stranded, []string{"vendor/my lib"})
		onHost.Git("tag", "v1")
		p.configure()
		assert.Equal(t, inside.Head(), own)

		// The same change is committed on the host.
		same := onHost.Commit("README.md", "patched\n")
		onHost.Git("commit", "--amend", "--message", "From the host")
		p.configure()
		assert.Check(t, inside.Head() == onHost.Head() && onHost.Head() != same)
		assert.Equal(t, stranded(), "")

		own = inside.Commit("inside", "")
		onHost.Commit("outside", "")
		p.configure()
		assert.Equal(t, inside.Head(), onHost.Head())
		assert.Check(t, cmp.Contains(inside.Git("branch", "--contains", own), "sandbox-"))
		assert.Equal(t, stranded(), "vendor/my lib")
	})
}

func TestACopiedSubmoduleHasItsRepository(t *testing.T) {
	t.Parallel()
	p := attach(t, withSubmodule(t), false)
	p.host.Git("submodule", "update", "--init")
	gittest.Dir{T: t, Path: p.host.Join("vendor/my lib")}.Git("tag", "--annotate", "--message", "One", "v1")
	p.started()
	assert.Equal(t, p.box.Git("submodule", "status"), p.host.Git("submodule", "status"))

	// As the first release left it: files and an index, but no repository.
	kept, err := filepath.Glob(p.box.Join(".git/sandbox-modules/*.dir"))
	assert.NilError(t, err)
	assert.NilError(t, os.Rename(p.box.Join(".git/modules/vendor/my lib/index"), strings.TrimSuffix(kept[0], "dir")+"index"))
	for _, path := range []string{kept[0], p.box.Join(".git/modules"), p.box.Join("vendor/my lib/.git")} {
		assert.NilError(t, os.RemoveAll(path))
	}
	p.box.Write("vendor/my lib/new", "work")
	assert.DeepEqual(t, p.must(p.Save(t.Context())).Stranded, []string{"vendor/my lib"})
	assert.NilError(t, updateState(t.Context(), p.StateDir, func(known *state) {
		known.ModuleStamp, known.Modules = "", map[string]string{"vendor/my lib": "a tree"}
	}))
	p.configure()
	assert.Equal(t, p.box.Git("submodule", "status"), p.host.Git("submodule", "status"))
	assert.Equal(t, status(p.moduleInside("vendor/my lib")), "?? new")
}

func TestTheMountPointOfARemovedSubmoduleIsRemoved(t *testing.T) {
	t.Parallel()
	p := attach(t, withSubmodule(t), true)
	p.host.Git("submodule", "update", "--init")
	p.started()
	p.host.Git("submodule", "deinit", "--all")
	p.host.Write("vendor/my lib/.git", "")
	p.configure()
	assert.Equal(t, p.host.Git("status", "--porcelain"), "")
	p.host.Git("submodule", "update", "--init")
}

func (p *pair) moduleInside(folder string) gittest.Dir {
	module := gittest.Dir{T: p.t, Path: p.box.Join(folder)}
	if p.Layout.SharedWorktree { // in place of the file that covers its .git
		module.Env = []string{"GIT_DIR=" + filepath.Join(p.Layout.GitDir, "modules", folder), "GIT_WORK_TREE=" + module.Path}
	}
	return module
}

func TestHooksThatLeadToTheRepositoryRunInside(t *testing.T) {
	p := copied(t)
	install := func(script string) string {
		p.main.Write(".git/hooks/pre-commit", "#!/bin/sh\n"+script)
		assert.NilError(t, os.Chmod(p.main.Join(".git/hooks/pre-commit"), 0o755))
		return p.configure()
	}
	tool := func(file string) {
		p.box.Write(file, "#!/bin/sh\ncase $1 in *version) exit 0 ;; esac\necho \"$1 $2 $3\"\nexit 1\n")
		assert.NilError(t, os.Chmod(p.box.Join(file), 0o755))
	}

	p.host.Commit("ci/hooks.yaml", "")
	p.host.Commit("scripts/check", "#!/bin/sh\necho checked; exit 1\n")
	assert.Equal(t, install("echo checked; exit 1\n"), "")
	assert.Equal(t, p.commitSays(), "checked")

	assert.Equal(t, install(`call_lefthook run "pre-commit" "$@"`), "")
	assert.Check(t, cmp.Contains(p.commitSays(), "lefthook is not installed"))
	tool("node_modules/.bin/lefthook")
	assert.Equal(t, p.commitSays(), "run pre-commit ")

	assert.Equal(t, install("ARGS=(hook-impl --config=ci/hooks.yaml --hook-type=pre-commit)\n"), "")
	tool(".venv/bin/pre-commit")
	p.box.Env = []string{"PATH=" + p.box.Join(".venv/bin") + string(os.PathListSeparator) + os.Getenv("PATH")}
	assert.Equal(t, p.commitSays(), "hook-impl --config=ci/hooks.yaml --hook-type=pre-commit")

	// One that was installed inside stays.
	remove(p.box, ".git/hooks/pre-commit")
	writeHook(p.box, ".git/hooks/pre-commit")
	install("call_lefthook")
	assert.Equal(t, p.commitSays(), "refused by .git/hooks/pre-commit")
}

func TestAnOlderHuskysHooksRunWithoutItsGeneratedFile(t *testing.T) {
	p := mounted(t)
	p.host.Commit(".husky/commit-msg", "#!/usr/bin/env sh\n. \"$(dirname -- \"$0\")/_/husky.sh\"\n\ncat \"$1\"\nfalse\ntrue\n")
	p.configure("core.hooksPath", ".husky")
	before := p.box.Head()
	assert.Equal(t, p.commitSays(), "Try")
	assert.Equal(t, p.box.Head(), before)
	p.box.Env = append(p.box.Env, "HUSKY=0")
	assert.Equal(t, p.commitSays(), "")
}

func TestMarksWaitForAGitInsideAndLeaveItsOwn(t *testing.T) {
	p := mounted(t)
	p.box.Git("update-index", "--assume-unchanged", "README.md")
	hideEdit(p.host, "--skip-worktree")
	lock := filepath.Join(p.Layout.GitDir, "index.lock")
	assert.NilError(t, os.WriteFile(lock, nil, 0o644))
	p.must(p.Follow(t.Context()))
	assert.NilError(t, os.Remove(lock))
	p.must(p.Follow(t.Context()))
	assert.Equal(t, p.box.Git("ls-files", "-v"), "H .gitignore\nh README.md\nS lines.txt")
}

func TestWhichValuesMayHoldACredential(t *testing.T) {
	for value, isLeftOut := range map[string]bool{
		"log --graph --pretty=format:'%h %s'":                          false,
		"push -u origin HEAD:main":                                     false,
		"clone ssh://git@example.com/app":                              false,
		"!curl -H \"Authorization: Bearer $TOKEN\" https://x":          false,
		"!TOKEN=$(pass forge) ./release":                               false,
		"!git grep -i password":                                        false,
		"push https://s3cret@example.com/app":                          true,
		"!curl -u ada:s3cret https://x":                                true,
		"!curl -H 'Authorization: token s3cret' https://x":             true,
		"!GH_TOKEN=s3cret gh pr create":                                true,
		"!tool --password s3cret":                                      true,
		"!tool " + "glpat-" + strings.Repeat("a_", 10):                 true,
		"!curl https://example.com/deploy/" + strings.Repeat("3f", 20): true,
	} {
		_, leftOut := preferences(git.Config{"alias.a": value})
		assert.Check(t, cmp.Equal(len(leftOut) == 1, isLeftOut), value)
	}
}

// olderGit runs the sandbox's side with a git that gives another version.
type olderGit struct{ dir string }

func (o olderGit) Exec(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) error {
	path := "PATH=" + o.dir + string(os.PathListSeparator) + os.Getenv("PATH")
	return testExecutor.Exec(ctx, append([]string{"env", path}, args...), stdin, stdout, stderr)
}

func TestAnOlderGitGetsAConflictStyleThatItKnows(t *testing.T) {
	p := copied(t)
	bin := gittest.Dir{T: t, Path: tempDir(t)}
	bin.Write("git", "#!/bin/sh\ncase $* in *version) exec echo git version 2.34.1 ;; esac\nPATH=${PATH#*:} exec git \"$@\"\n")
	assert.NilError(t, os.Chmod(bin.Join("git"), 0o755))
	p.main.Git("config", "merge.conflictStyle", "zdiff3")
	p.reopen()
	p.Executor = olderGit{bin.Path}
	p.out()
	assert.Equal(t, p.box.Git("config", "merge.conflictStyle"), "diff3")
}
