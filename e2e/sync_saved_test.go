package e2e

import (
	"regexp"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

var (
	printedRef     = regexp.MustCompile(`refs/sandbox/\S+/saved/\S+`)
	printedCommand = regexp.MustCompile(`(?m)^  ((?:git|docker) .*)$`)
)

// lastRef returns the last saved ref that a command's output names.
func lastRef(t *testing.T, output string) string {
	t.Helper()
	refs := printedRef.FindAllString(output, -1)
	assert.Assert(t, len(refs) > 0, "no saved ref in %q", output)
	return refs[len(refs)-1]
}

// unsyncedWork makes a commit, a staged edit and an untracked file.
const unsyncedWork = "git commit -q --allow-empty -m Inside; echo staged >README.md; git add .; echo loose >loose.txt\n"

// assertRecovers gets saved work back in a new worktree, with git alone.
func (u user) assertRecovers(ref, checkout string) {
	u.t.Helper()
	u.git("gc", "--quiet", "--prune=now")
	u.git("worktree", "add", "-b", "recovered", "../recovered", ref+"^")
	recovered := u.in("../recovered")
	recovered.git("stash", "apply", "--index", ref)
	assert.Equal(u.t, recovered.checkout(), checkout)
}

func TestNeitherSyncNorCleanLosesWork(t *testing.T) {
	t.Parallel()
	r, host := newCopySandbox(t)
	project := r.inspect("topic").Project

	replaced := r.sh("topic", unsyncedWork+describeCheckout)
	replacedRef := lastRef(t, r.sandbox("sync-in", "topic").Stderr())
	assert.Equal(t, r.sh("topic", describeCheckout), host.checkout())
	type savedWork struct {
		Ref         string
		Uncommitted bool
	}
	details := decode[struct{ Saved []savedWork }](t, r.must("inspect", "topic"))
	assert.DeepEqual(t, details.Saved, []savedWork{{Ref: replacedRef, Uncommitted: true}})

	assertPrintedCommandsResolveAConflict(t, r, host)

	unsynced := r.sh("topic", "echo last >last.txt; "+unsyncedWork+describeCheckout)
	// Plain docker, as after a reboot: `docker sandbox stop` would save the work itself.
	r.run("docker", "kill", project+"-workspace-1")
	assertContains(t, r.must("diff", "topic"), "+last")
	cleaned := r.sandbox("clean", "topic")
	assertFails(t, cleaned, 0, "Saved")
	r.assertRemoved(project)

	gone := r.sandbox("inspect", "topic")
	assertFails(t, gone, 1, "git for-each-ref")
	assertContains(t, r.run("sh", "-c", regexp.MustCompile("git for-each-ref [^`]+").FindString(gone.Stderr())), replacedRef)
	r.assertRecovers(replacedRef, replaced)
	r.git("worktree", "remove", "--force", "../recovered")
	r.git("branch", "--delete", "--force", "recovered")
	r.assertRecovers(lastRef(t, cleaned.Stderr()), unsynced)
}

func assertPrintedCommandsResolveAConflict(t *testing.T, r, host user) {
	inside := r.sh("topic", "echo inside >README.md; git commit -qam Inside; echo loose >loose.txt; git rev-parse HEAD")
	outside := host.commit("README.md", "Outside")

	conflict := r.sandbox("sync-out", "topic")
	assertFails(t, conflict, 3, "README.md", "The host is unchanged")
	assert.Equal(t, host.checkout(), outside)
	assert.Assert(t, r.saved(inside))
	assertFails(t, r.sandbox("sync-out", "topic"), 3, lastRef(t, conflict.Stderr()))

	commands := printedCommand.FindAllStringSubmatch(conflict.Stderr(), -1)
	assert.Assert(t, len(commands) > 1, conflict.Stderr())
	assertContains(t, r.try("sh", "-c", commands[0][1]).Stdout(), "Merge conflict in README.md")
	merge := host.commit("README.md", "Both")
	for _, command := range commands[1:] {
		r.run("sh", "-c", command[1])
	}

	assert.Equal(t, host.git("log", "-1", "--format=%H %P"), strings.Join([]string{merge, outside, inside}, " "))
	assert.Equal(t, r.sh("topic", "cat README.md loose.txt"), "Both\nloose")
	assert.Equal(t, r.sh("topic", describeCheckout), host.checkout())
	assert.Equal(t, r.must("sync-out", "topic"), "Nothing new in the sandbox")
}

func TestNestedRepositoryBlocksClean(t *testing.T) {
	t.Parallel()
	r, _ := newCopySandbox(t)
	r.sh("topic", "git init -q vendor/lib; echo precious >vendor/lib/file")

	assertContains(t, r.sandbox("sync-out", "topic").Stderr(), "vendor/lib", "stays in the sandbox")
	assertFails(t, r.sandbox("clean", "topic"), 1, "vendor/lib", "--force")
	assert.Equal(t, r.sh("topic", "cat vendor/lib/file"), "precious")

	r.must("stop", "topic")
	assertFails(t, r.sandbox("clean", "topic"), 1, "vendor/lib", "--force")
	assertFails(t, r.sandbox("clean", "topic", "--force"), 0, "discarding", "vendor/lib")
	assert.Assert(t, cmp.Len(r.list(), 0))
}
