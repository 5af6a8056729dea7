package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/icmd"
)

func TestGitWorksInside(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.start("topic")
	host := r.worktree("topic")

	assert.Equal(t, r.sh("topic", "git status --porcelain; git log --format=%s"), "First commit")
	commit := r.sh("topic", "echo new >new.txt; git add new.txt; git commit -qm Inside; git rev-parse HEAD")
	assert.Equal(t, r.sh("topic", "git diff --name-only main"), "new.txt")
	assert.Equal(t, r.tip("topic"), commit)
	assert.Equal(t, host.git("log", "-1", "--format=%an <%ae>"), "Ada Tester <ada@example.com>")
	assert.Equal(t, host.git("status", "--porcelain"), "")

	commit = host.commit("host.txt", "Outside")
	assert.Equal(t, r.sh("topic", "git status --porcelain; git rev-parse HEAD"), commit)

	failed := r.sandbox("exec", "topic", "--", "sh", "-c", "git commit -q --allow-empty -m Failing; exit 9")
	failed.Assert(t, icmd.Expected{ExitCode: 9})
	assert.Equal(t, host.git("log", "-1", "--format=%s"), "Failing")
}

func TestStopAndCleanSaveCommits(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	for _, command := range []string{"stop", "clean"} {
		r.start(command)
		// Plain docker, so that no sync follows the commit.
		commit := r.run("docker", "exec", r.container(command, "workspace"),
			"sh", "-ec", "git commit -q --allow-empty -m Unsynced; git rev-parse HEAD")

		r.must(command, command)
		assert.Assert(t, r.tip(command) == commit || r.saved(commit), "%s lost the commit", command)
	}
}

func TestHostRepositorySurvivesGitCommandsInside(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.createBranch("other", "Elsewhere")
	r.start("topic")
	state := func() []string {
		return []string{
			r.git("for-each-ref", "refs/heads"),
			r.git("worktree", "list", "--porcelain"),
			r.read(".git/config"),
			r.worktree("topic").read(".git"),
			r.worktree("topic").git("status", "--porcelain"),
			r.git("rev-list", "--objects", "--branches"),
		}
	}
	before := state()

	r.sh("topic", "git worktree prune; git gc --prune=now; git branch -D main; git config core.editor changed")
	assert.Assert(t, r.sandbox("exec", "topic", "--", "rm", "-rf", ".git").ExitCode != 0)
	assert.Assert(t, r.sandbox("exec", "topic", "--", "sh", "-c", "echo >.git").ExitCode != 0)

	assert.DeepEqual(t, state(), before)
	r.git("fsck", "--full")
}

func TestTokenInTheRemoteURLStaysOutside(t *testing.T) {
	t.Parallel()
	const token = "s3cret-t0ken"
	r := newRepo(t).with("HOST_SECRET=" + token)
	r.git("remote", "add", "origin", "https://ada:"+token+"@git.invalid/app.git")
	r.start("topic", "--no-fetch")

	seen := r.sh("topic", `git config --list; git remote -v; env; grep -rs s3cret . "$HOME" "$(git rev-parse --git-dir)" || true`)
	assertContains(t, seen, "user.name=Ada Tester")
	seen += r.run("docker", "inspect", r.container("topic", "workspace"))
	assert.Assert(t, !strings.Contains(seen, token), seen)
}

// asUnknownUser returns a user, and its uid, whom no image knows. Only root can become
// another user; anyone else is taken as they are.
func asUnknownUser(u user) (user, int) {
	u.t.Helper()
	if os.Getuid() != 0 {
		return u, os.Getuid()
	}
	socket, err := os.Stat(strings.TrimPrefix(os.Getenv("DOCKER_HOST"), "unix://"))
	assert.NilError(u.t, err)
	u.run("chown", "-R", "1234:1234", u.home)
	u.launcher = []string{"setpriv", "--reuid=1234", "--regid=1234", fmt.Sprint("--groups=", socket.Sys().(*syscall.Stat_t).Gid)}
	return u.with("DOCKER_SANDBOX_HOME=" + filepath.Join(u.home, "state")), 1234
}

func TestHostUserUnknownToTheImage(t *testing.T) {
	t.Parallel()
	u, uid := asUnknownUser(newUser(t))
	r := u.install().initRepo("app")
	r.configure("template: clojure\naddons: []\n")
	r.start("stranger")

	assert.Equal(t, r.sh("stranger", "id -u"), strconv.Itoa(uid))
	assert.Equal(t, r.sh("stranger", `touch "$HOME/file"; git config --global a.b c; git config a.b`), "c")
	r.sh("stranger", "touch by-workspace; git add .; git commit -m Inside")
	assert.Equal(t, r.git("log", "-1", "--format=%s", "stranger"), "Inside")
	r.eval("stranger", `(spit "by-repl" "")`)
	assert.Equal(t, r.run("find", ".", "!", "-user", strconv.Itoa(uid)), "")
	assert.Assert(t, r.worktree("stranger").exists("by-repl"))
}
