package e2e

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

func stackSaying(word string) string {
	return idleAnchor + "services:\n  app:\n    <<: *idle\n    environment:\n      WORD: " + word + "\n"
}

func (u user) stackWord(branch string) string {
	u.t.Helper()
	return u.shIn(branch, "app", "echo $WORD")
}

func TestAdoptedBranchDefinitionNeedsApproval(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, stackSaying("trusted"))
	r.git("switch", "--create", "topic")
	r.commitFiles(map[string]string{"compose.yaml": stackSaying("proposed")})
	r.git("switch", "main")

	notices := func() int { return strings.Count(r.start("topic").Stderr(), "--branch-definition") }
	assert.Equal(t, notices(), 1)
	assert.Equal(t, r.stackWord("topic"), "trusted")

	assertContains(t, r.start("topic", "--branch-definition").Stderr(), "compose.yaml", "WORD: trusted", "WORD: proposed")
	assert.Equal(t, r.stackWord("topic"), "proposed")
	assert.Equal(t, notices(), 0)
	assert.Equal(t, r.stackWord("topic"), "proposed", "the approval holds")

	r.worktree("topic").write("compose.yaml", stackSaying("unseen"))
	assert.Equal(t, notices(), 1)
	assert.Assert(t, r.stackWord("topic") != "unseen", "the approval was for other content")
}

func TestAdoptedBranchDefinitionKeepsItsOtherFiles(t *testing.T) {
	t.Parallel()
	r := newLayeredRepo(t)
	r.git("switch", "--create", "topic")
	r.commitFiles(map[string]string{"app.env": "FROM_FILE=changed\n"})
	r.git("switch", "main")

	assertContains(t, r.start("topic", "--branch-definition").Stderr(), "+++ b/app.env\n@@ -1 +1 @@\n-FROM_FILE=file\n+FROM_FILE=changed\n")
	assert.Equal(t, r.shIn("topic", "app", "echo $FROM_FILE $WORD $(cat /run/secrets/token /settings)"), "changed dotenv token settings")
	assert.Equal(t, r.shIn("topic", "part", "cat /files/note"), "main")
}

func TestAdoptedDefinitionFromSyncOutNeedsApproval(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, stackSaying("trusted"))
	r.start("main", "--mode", "copy")
	r.sh("main", "sed -i s/trusted/proposed/ compose.yaml; git commit -qam 'Change the stack'")
	r.must("sync-out", "main")
	assertContains(t, r.read("compose.yaml"), "proposed")

	for _, branch := range []string{"main", "other"} {
		assertFails(t, r.sandbox("start", branch, "-d", "-y"), 1, "compose.yaml", "--branch-definition")
	}
	assert.Equal(t, r.stackWord("main"), "trusted")

	assertContains(t, r.start("main", "--branch-definition").Stderr(), "WORD: proposed")
	r.start("main")
	assert.Equal(t, r.stackWord("main"), "proposed")
}
