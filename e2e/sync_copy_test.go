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

func TestCopyMode(t *testing.T) {
	t.Parallel()
	r, host := newCopySandbox(t)
	assert.Equal(t, r.inspect("topic").Mode, "copy")
	assertDiffAndPatchesChangeNothing(r, host)
	assertRoundTrip(r, host)
}

func assertDiffAndPatchesChangeNothing(r, host user) {
	t := r.t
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

func assertRoundTrip(r, host user) {
	t := r.t
	commit := host.commit(".gitignore", "*.log")
	host.write("draft.txt", "draft\n")
	assertContains(t, r.must("sync-in", "topic"), "now at "+commit[:7])
	assert.Equal(t, r.sh("topic", "git status --porcelain; git rev-parse HEAD"), commit)
	assertContains(t, r.must("sync-in", "topic", "--uncommitted"), "with uncommitted work")
	assert.Equal(t, r.sh("topic", describeCheckout), host.checkout())

	r.sh("topic", `git add draft.txt; git commit -qm Inside
		echo staged >>README; git add README; echo unstaged >>README
		echo new >"a new file"; echo ignored >build.log`)
	assert.Equal(t, r.tip("topic"), commit, "exec does not sync in copy mode")
	assertContains(t, r.must("sync-out", "topic"), ".worktrees/topic", "1 new commit")
	assert.Equal(t, host.checkout(), r.sh("topic", describeCheckout))
	assert.Equal(t, host.git("status", "--porcelain"), "MM README\n?? \"a new file\"")
	assert.Assert(t, !host.exists("build.log"))
	assert.Equal(t, r.must("sync-out", "topic"), "Nothing new in the sandbox")

	r.must("sync-in", "topic")
	assert.Equal(t, r.sh("topic", "git status --porcelain; cat build.log"), "ignored")
}
