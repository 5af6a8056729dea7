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

func TestGitWorksInsideAndCannotReachTheHost(t *testing.T) {
	t.Parallel()
	const token = "s3cret-t0ken"
	r := newRepo(t).with("HOST_SECRET=" + token)
	r.createBranch("other", "Elsewhere")
	r.git("remote", "add", "origin", "https://ada:"+token+"@git.invalid/app.git")
	r.start("topic", "--no-fetch")

	seen := r.sh("topic", `git config --list; git remote -v; env; grep -rs s3cret . "$HOME" "$(git rev-parse --git-dir)" || true`)
	assertContains(t, seen, "user.name=Ada Tester")
	seen += r.run("docker", "inspect", r.container("topic", "workspace"))
	assert.Assert(t, !strings.Contains(seen, token), seen)

	r.assertCommitsFollowAnExec()
	r.assertRepositorySurvivesGitCommandsInside()

	unpushed := r.tip("topic")
	r.must("clean", "topic", "--worktree", "--force")
	assert.Assert(t, r.tip("topic") == "" && !r.exists(".worktrees/topic") && r.saved(unpushed))
}

func (u user) assertCommitsFollowAnExec() {
	t, host := u.t, u.worktree("topic")
	inside := u.sh("topic", `git status --porcelain; git log --format=%s
		echo new >new.txt; git add new.txt; git commit -qm Inside; git diff --name-only main; git rev-parse HEAD`)
	assert.Equal(t, inside, "First commit\nnew.txt\n"+u.tip("topic"))
	assert.Equal(t, host.git("log", "-1", "--format=%an <%ae>"), "Ada Tester <ada@example.com>")
	assert.Equal(t, host.git("status", "--porcelain"), "")

	commit := host.commit("host.txt", "Outside")
	failed := u.sandbox("exec", "topic", "--", "sh", "-c", "git status --porcelain; git rev-parse HEAD; git commit -q --allow-empty -m Failing; exit 9")
	failed.Assert(t, icmd.Expected{ExitCode: 9})
	assert.Equal(t, failed.Stdout(), commit+"\n")
	assert.Equal(t, host.git("log", "-1", "--format=%s"), "Failing")
}

func (u user) assertRepositorySurvivesGitCommandsInside() {
	state := func() []string {
		return []string{
			u.git("for-each-ref", "refs/heads"),
			u.git("worktree", "list", "--porcelain"),
			u.read(".git/config"),
			u.worktree("topic").read(".git"),
			u.worktree("topic").git("status", "--porcelain"),
			u.git("rev-list", "--objects", "--branches"),
		}
	}
	before := state()

	assert.Equal(u.t, u.sh("topic", `git worktree prune; git gc -q --prune=now; git branch -qD main; git config core.editor changed
		rm -rf .git || echo kept; (echo >.git) || echo unchanged`), "kept\nunchanged")

	assert.DeepEqual(u.t, state(), before)
	u.git("fsck", "--full")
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

func TestAREPLOnAnExactPortForAUserUnknownToTheImage(t *testing.T) {
	t.Parallel()
	u, uid := asUnknownUser(newUser(t))
	r := u.install().initRepo("app")
	r.agentScript("until git log -1 | grep -q Let; do sleep 0.1; done; finish", "template: clojure", "addons: []", "hooks: {postSyncIn: 'true'}")
	const port = 18102
	// The port changes under a run, which has read the record before, and stores it again when it runs the hook.
	r.must("run", "stranger", "-y", "-d", "--prompt", "Wait", "--verify", "true")
	r.start("stranger", "--port", strconv.Itoa(port))
	r.worktree("stranger").commit("go", "Let the agent go on")
	r.must("wait", "stranger")
	assert.Equal(t, r.inspect("stranger").NREPLPort, port)
	assert.Equal(t, r.nreplPort("stranger"), port)
	assert.Equal(t, r.run("docker", "port", r.container("stranger", "repl"), "7888"), loopback(port))

	assert.Equal(t, r.sh("stranger", `id -u; touch "$HOME/file"; git config --global a.b c; git config a.b
		touch by-workspace; git add .; git commit -qm Inside`), fmt.Sprint(uid, "\nc"))
	assert.Equal(t, r.git("log", "-1", "--format=%s", "stranger"), "Inside")
	r.eval("stranger", `(spit "by-repl" "")`)
	assert.Equal(t, r.run("find", ".", "!", "-user", strconv.Itoa(uid)), "")
	assert.Assert(t, r.worktree("stranger").exists("by-repl"))
}
