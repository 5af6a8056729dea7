package e2e

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/icmd"
)

// newRepo returns a user who has installed the plugin, in a repository with one commit on main.
func newRepo(t testing.TB) user {
	t.Helper()
	return newUser(t).install().initRepo("app")
}

func (u user) install() user {
	u.t.Helper()
	u.run(plugin, "install")
	return u
}

// initRepo moves to a new repository, whose sandboxes are removed when the test ends.
func (u user) initRepo(dir string) user {
	u.t.Helper()
	u.git("init", "--initial-branch", "main", dir)
	r := u.in(dir)
	r.commit("README.md", "First commit")
	u.t.Cleanup(r.cleanAll)
	return r
}

func (u user) cleanAll() {
	for _, sandbox := range u.list() {
		assert.Check(u.t, u.sandbox("clean", sandbox.Branch, "--force").Equal(icmd.Success))
	}
}

// configure commits a sandbox.yaml.
func (u user) configure(yaml string) {
	u.t.Helper()
	u.write("sandbox.yaml", yaml)
	u.git("add", "sandbox.yaml")
	u.git("commit", "--message", "Configure the sandbox")
}

// addRemote pushes main to a new remote, and returns a colleague's clone of it.
func (u user) addRemote(name string) user {
	u.t.Helper()
	home := u.in(u.home)
	home.git("init", "--bare", "--initial-branch", "main", name+".git")
	u.git("remote", "add", name, home.path(name+".git"))
	u.git("push", "--set-upstream", name, "main")
	home.git("clone", name+".git", name+"-clone")
	return home.in(name + "-clone")
}

// pushBranch pushes a new branch with one commit on top of main, and returns that commit.
func (u user) pushBranch(branch, subject string) string {
	u.t.Helper()
	id := u.createBranch(branch, subject)
	u.git("push", "origin", "refs/heads/"+branch)
	return id
}

// createBranch makes a branch with one commit on top of main, and returns that commit.
func (u user) createBranch(branch, subject string) string {
	u.t.Helper()
	u.git("switch", "--create", branch, "main")
	id := u.commit("change.txt", subject)
	u.git("switch", "main")
	return id
}

func (u user) worktree(branch string) user { return u.in(".worktrees/" + branch) }

// tip returns a branch's commit, or "" when there is no such branch.
func (u user) tip(branch string) string {
	return strings.TrimSpace(u.try("git", "rev-parse", "--quiet", "--verify", "refs/heads/"+branch).Stdout())
}

// saved reports whether a commit can be reached from a ref of saved work. The pin beside those refs
// does not count: it holds every commit that was ever synced, and goes with the sandbox.
func (u user) saved(commit string) bool {
	u.t.Helper()
	return u.git("for-each-ref", "--contains", commit, "refs/sandbox/*/saved/*") != ""
}

// assertNoSandbox checks that a refused or cancelled start left nothing.
func (u user) assertNoSandbox() {
	u.t.Helper()
	assert.Check(u.t, cmp.Len(u.list(), 0))
	assert.Check(u.t, !u.exists(".worktrees"), ".worktrees was left behind")
	assert.Check(u.t, cmp.Equal(u.git("for-each-ref", "refs/sandbox"), ""))
	assert.Check(u.t, cmp.Equal(strings.Count(u.git("worktree", "list"), "\n"), 0))
}
