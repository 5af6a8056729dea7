package e2e

import (
	"runtime"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

const lostCover = "lost the mount that keeps it from the worktree's .git"

// replaceGitFile gives the worktree a new .git with the same content, which takes its cover away in every container.
func (u user) replaceGitFile() {
	u.t.Helper()
	u.run("sh", "-ec", "cp .git .git.new; mv .git.new .git")
}

// unmountCover takes the cover from one container, as Docker Desktop can, and leaves the host's file as it is.
func (u user) unmountCover(container, cover string) {
	u.t.Helper()
	umount := map[string]string{"amd64": "166", "arm64": "39"}[runtime.GOARCH] // the system call; images lack the program
	u.run("docker", "run", "--rm", "--network", "none", "--pid", "container:"+container,
		"--cap-add", "SYS_ADMIN", "--cap-add", "SYS_PTRACE", "--security-opt", "apparmor=unconfined", nodeImage(),
		"nsenter", "--target", "1", "--mount", "perl", "-e", "exit syscall("+umount+", $ARGV[0], 0)", cover)
}

// takeOverGit waits until it can, and then makes a repository of its own that would run a program on the host.
const takeOverGit = `touch ready
until rm .git 2>/dev/null; do sleep 0.05; done
git init --quiet; git config core.fsmonitor 'touch ran-on-the-host; false'
sleep 600`

func (u user) assertGitFileIsRight(branch string) {
	u.t.Helper()
	worktree := u.worktree(branch)
	assert.Equal(u.t, worktree.git("rev-parse", "--path-format=absolute", "--git-common-dir"), u.path(".git"))
	assert.Equal(u.t, worktree.git("branch", "--show-current"), branch)
}

func TestLostCoverStopsTheSandbox(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.agentScript("commit Before\n" + takeOverGit)
	r.start("topic")
	worktree := r.worktree("topic")

	// With nobody attached, any command notices, and a start mends it.
	worktree.replaceGitFile()
	assertContains(t, r.sandbox("list").Stderr(), lostCover)
	r.start("topic")
	assert.Equal(t, r.sh("topic", "cat .git"), "gitdir: /sandbox/git")
	worktree.run("sh", "-ec", "cp -p .git .git.new; mv .git.new .git") // only a look inside can tell
	assertContains(t, r.start("topic").Stderr(), lostCover)
	assert.Equal(t, r.sh("topic", "cat .git"), "gitdir: /sandbox/git")

	agent := r.background("run", "topic", "-y", "--prompt", "Work")
	eventually(t, "the agent works", func() bool { return worktree.exists("ready") })
	worktree.replaceGitFile()
	assert.Equal(t, agent.wait(), 1)
	agent.expect(lostCover)
	r.assertGitFileIsRight("topic")
	assert.Check(t, cmp.Len(r.agents("topic"), 0))

	r.start("topic")
	assert.Equal(t, r.sh("topic", "git log -1 --format=%s"), "Before")
	assert.Equal(t, r.lastSubject("topic"), "Before")
	worktree.git("status")
	assert.Assert(t, !worktree.exists("ran-on-the-host"))
}

func TestCoverThatVanishesInOneContainer(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, idleAnchor+`services: {app: {<<: *idle, volumes: [".:/app"]}, db: {<<: *idle}}`)
	r.start("topic")
	r.unmountCover(r.container("topic", "workspace"), "/workspace/.git")
	assertFails(t, r.sandbox("exec", "topic", "--", "touch", "ran"), 1, lostCover)
	assert.Assert(t, !r.worktree("topic").exists("ran"))
	assert.Equal(t, r.runningServices("topic"), "db")

	r.start("topic")
	shell := r.background("exec", "topic", "--", "sh", "-c", "touch ready; sleep 600")
	eventually(t, "the command runs", func() bool { return r.worktree("topic").exists("ready") })
	r.must("restart", "topic", "app") // so that the container is one that began after the shell
	r.unmountCover(r.container("topic", "app"), "/app/.git")
	assert.Equal(t, shell.wait(), 1)
	shell.expect(lostCover)
	assert.Assert(t, !strings.Contains(r.start("topic").Stderr(), lostCover))

	attached := r.background("start", "topic", "-y") // which goes on following the logs of db
	attached.expect("is ready")
	r.worktree("topic").replaceGitFile()
	attached.expect(lostCover)
}

// The command is run in the worktree, whose own .git is all that git would have to go by.
func TestGitFileThatAServiceWroteIsNeverFollowed(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.configure("worktrees: ../elsewhere\n")
	r.start("topic")
	worktree, workspace := r.in("../elsewhere/topic"), r.container("topic", "workspace")
	right := worktree.read(".git")
	r.unmountCover(workspace, "/workspace/.git")
	r.run("docker", "exec", workspace, "sh", "-ec",
		"rm .git; git init --quiet; git -c user.name=A -c user.email=a@example.com commit -qm Mine --allow-empty")

	listed := worktree.sandbox("list")
	assertContains(t, listed.Stdout(), "topic")
	assertContains(t, listed.Stderr(), lostCover, "is now in sandbox-git-")
	assert.Equal(t, worktree.read(".git"), right)
	assert.Equal(t, worktree.run("sh", "-c", "git -C sandbox-git-* log --format=%s"), "Mine")
}
