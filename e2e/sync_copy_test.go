package e2e

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

// newCopySandbox starts "topic" in copy mode, and returns the user in the main checkout and in its worktree.
func newCopySandbox(t *testing.T) (r, host user) {
	t.Helper()
	r = newRepo(t)
	r.start("topic", "--mode", "copy")
	return r, r.worktree("topic")
}

// describeCheckout prints the commit, and the staged, unstaged and untracked work with its content.
const describeCheckout = `git rev-parse HEAD; git status --porcelain; git diff --cached; git diff
git ls-files --others --exclude-standard | git hash-object --stdin-paths`

func (u user) checkout() string {
	u.t.Helper()
	return u.run("sh", "-ec", describeCheckout)
}

func TestCopyModeRoundTrip(t *testing.T) {
	t.Parallel()
	r, host := newCopySandbox(t)
	assert.Equal(t, r.inspect("topic").Mode, "copy")

	commit := host.commit(".gitignore", "*.log")
	host.write("draft.txt", "draft\n")
	assertContains(t, r.must("sync-in", "topic"), "now at "+commit[:7])
	assert.Equal(t, r.sh("topic", "git status --porcelain; git rev-parse HEAD"), commit)
	assertContains(t, r.must("sync-in", "topic", "--uncommitted"), "with uncommitted work")
	assert.Equal(t, r.sh("topic", describeCheckout), host.checkout())

	r.sh("topic", `git add draft.txt; git commit -qm Inside
		echo staged >>README.md; git add README.md; echo unstaged >>README.md
		echo new >"a new file"; echo ignored >build.log`)
	assert.Equal(t, r.tip("topic"), commit, "exec does not sync in copy mode")
	assertContains(t, r.must("sync-out", "topic"), ".worktrees/topic", "1 new commit")
	assert.Equal(t, host.checkout(), r.sh("topic", describeCheckout))
	assert.Equal(t, host.git("status", "--porcelain"), "MM README.md\n?? \"a new file\"")
	assert.Assert(t, !host.exists("build.log"))
	assert.Equal(t, r.must("sync-out", "topic"), "Nothing new in the sandbox")

	r.must("sync-in", "topic")
	assert.Equal(t, r.sh("topic", "git status --porcelain; cat build.log"), "ignored")
}

func TestDiffAndPatchesChangeNothing(t *testing.T) {
	t.Parallel()
	r, host := newCopySandbox(t)
	assert.Equal(t, r.must("diff", "topic"), "")
	r.commit("base.txt", "The base moves on")
	tree := r.sh("topic", `printf 'dos\r\n' >dos.txt; printf '\0\1' >binary; git add .; git commit -qm One
		git mv README.md README; git commit -qm Two; echo loose >loose.txt
		export GIT_INDEX_FILE=/tmp/index; git add .; git write-tree`)
	before, inside := host.checkout(), r.sh("topic", describeCheckout)

	diff := r.must("diff", "topic")
	assertContains(t, diff, "+dos", "+loose", "rename to README")
	assert.Assert(t, !strings.Contains(diff, "base.txt"), diff)
	assertContains(t, r.must("diff", "topic", "--stat"), "4 files changed")

	patches := strings.Split(r.must("sync-out", "topic", "--patches", "../my patches"), "\n")
	assertFails(t, r.sandbox("sync-out", "topic", "--patches", "../my patches"), 1, "holds patches already")
	assert.Equal(t, host.checkout(), before)
	assert.Equal(t, r.sh("topic", describeCheckout), inside)

	for _, patch := range patches {
		host.git("am", "--3way", r.path(patch))
	}
	assert.Equal(t, host.git("rev-parse", "HEAD^{tree}"), tree)
	assert.Equal(t, host.git("log", "--format=%s", "main.."), "Uncommitted work from the sandbox\nTwo\nOne")
}

func TestMainCheckoutsBranchGetsCopyMode(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	assertFails(t, r.sandbox("start", "main", "-d", "--mode", "mount"), 1, "main checkout", "--mode copy")
	assertContains(t, r.start("main").Stderr(), "copy mode", "main checkout")
	assert.Equal(t, r.inspect("main").Worktree, r.dir)

	commit := r.sh("main", "echo new >new.txt; git add .; git commit -qm Inside; git rev-parse HEAD")
	assert.Assert(t, !r.exists("new.txt"))
	r.must("sync-out", "main")
	assert.Equal(t, r.checkout(), commit)

	r.must("clean", "main", "--worktree")
	assert.Equal(t, r.checkout(), commit)
}

func TestWorktreeInclude(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.commit(".gitignore", ".env\n*.key\n*.log")
	r.commit(".worktreeinclude", ".env\n*.key\nuntracked.txt")
	for _, name := range []string{".env", "config/dev/my app.key", "build.log", "untracked.txt"} {
		r.write(name, "from the host\n")
	}
	for _, mode := range []string{"mount", "copy"} {
		r.start(mode, "--mode", mode)
		assert.Equal(t, r.sh(mode, "grep -rl 'from the host' . | sort; git status --porcelain"), "./.env\n./config/dev/my app.key", mode)
		assert.Equal(t, r.worktree(mode).read(".env"), "from the host", mode)

		r.sh(mode, "echo edited >.env")
		r.must("stop", mode)
		r.start(mode)
		assert.Equal(t, r.sh(mode, "cat .env"), "edited", mode)
	}
	assert.Equal(t, r.read(".env"), "from the host")
}
