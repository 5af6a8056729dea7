//go:build long

package e2e

import (
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/icmd"
)

func inEachMode(t *testing.T, test func(t *testing.T, r user, mode string)) {
	t.Parallel()
	for _, mode := range []string{"mount", "copy"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			test(t, newRepo(t), mode)
		})
	}
}

func TestGitInsideHasTheUsersHabits(t *testing.T) {
	inEachMode(t, func(t *testing.T, r user, mode string) {
		r.write(".githooks/commit-msg", "#!/bin/sh\ngrep -q '^feat' \"$1\" || { echo 'not conventional'; exit 1; }\n")
		assert.NilError(t, os.Chmod(r.path(".githooks/commit-msg"), 0o755))
		r.commitFiles(map[string]string{"settings.ini": "public\n"})
		r.git("config", "core.hooksPath", ".githooks")
		r.git("config", "--global", "alias.save", "!git add --all && git commit --quiet --message")
		r.start("topic", "--mode", mode)
		host := r.worktree("topic")
		host.git("update-index", "--skip-worktree", "settings.ini")
		host.write("settings.ini", "private\n")
		host.must("sync-in")

		refused := host.sandbox("exec", "--", "sh", "-c", "echo mine >settings.ini; echo new >new.txt; git save wip")
		refused.Assert(t, icmd.Expected{ExitCode: 1, Err: "not conventional"})
		host.must("exec", "--", "git", "save", "feat: new")
		host.must("sync-out")
		assert.Equal(t, host.git("show", "--format=%s", "--name-only"), "feat: new\n\nnew.txt")
		assertContains(t, host.must("diff", "--", "*.txt"), "+new")
		assert.Equal(t, host.must("diff", "--", "*.ini"), "")
	})
}

func TestSubmodulesWorkInside(t *testing.T) {
	inEachMode(t, func(t *testing.T, r user, mode string) {
		r.git("config", "--global", "protocol.file.allow", "always")
		addSubmodule := func(to user, name, path string) user {
			source := r.in(r.home + "/" + name)
			r.git("init", source.dir)
			source.commit(name+".txt", "Begin "+name)
			source.git("tag", "v1")
			to.git("submodule", "add", source.dir, path)
			to.git("commit", "--message", "Add "+name)
			return source
		}
		lib := addSubmodule(r, "lib", "vendor/my lib")
		addSubmodule(lib, "inner", "inner")
		lib.git("tag", "--force", "v1")
		r.git("submodule", "update", "--remote")
		r.git("commit", "--all", "--message", "Update lib")
		r.agentScript("git submodule status --recursive >seen.txt; git add --all; git commit -qm Seen; finish")

		r.start("topic", "--mode", mode)
		host := r.worktree("topic")
		status := host.git("submodule", "status", "--recursive")
		assert.Equal(t, len(strings.Split(status, "\n")), 2)
		assert.Equal(t, r.sh("topic", "git submodule status --recursive; git status --porcelain"), status)
		assert.Equal(t, r.sh("topic", "git submodule -q update --init --recursive; git -C vendor/my* log -1 --format=%s"),
			"Add inner")
		r.runAgent("topic", 0, "complete")
		assert.Equal(t, host.read("seen.txt"), status)
		assert.Equal(t, host.git("status", "--porcelain"), "")

		r.sh("topic", "cd vendor/my*; git commit -q --allow-empty -m Inside")
		assertFails(t, r.sandbox("clean", "topic"), 1, "vendor/my lib", "--force")
		r.must("clean", "topic", "--force")
		assert.Equal(t, host.git("submodule", "status", "--recursive"), status)
	})
}

func TestTheUsersTimeZoneIsInside(t *testing.T) {
	t.Parallel()
	r := newRepo(t).with("TZ=Asia/Kolkata")
	r.agentScript("commit Agent; finish", `hooks: {postCreate: 'date +%z >"$HOME/zone"'}`)
	r.start("topic")
	assert.Equal(t, r.sh("topic", `cat "$HOME/zone"; date +%z`), "+0530\n+0530")
	r.runAgent("topic", 0, "complete")
	assertContains(t, r.git("log", "-1", "--format=%ai", "topic"), "+0530")

	// The user travels, and the workspace goes on.
	workspace := r.container("topic", "workspace")
	r = r.with("TZ=Asia/Tokyo")
	assert.Equal(t, r.sh("topic", "date +%z"), "+0900")
	r.start("topic")
	assert.Equal(t, r.container("topic", "workspace"), workspace)

	r.configure("env: [TZ=UTC0]\n")
	r.start("topic")
	assert.Equal(t, r.sh("topic", "date +%z"), "+0000")
}
