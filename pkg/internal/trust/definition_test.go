package trust_test

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

func TestAnApprovedDefinitionHoldsAndLaterChangesAreMentioned(t *testing.T) {
	t.Parallel()
	const worktree = ".worktrees/topic/"
	for name, c := range map[string]struct {
		later files
		same  bool
	}{
		"nothing changes":                   {same: true},
		"the branch's code changes":         {later: files{worktree + "README.md": "new"}, same: true},
		"the main checkout's copy changes":  {later: files{"sandbox.yaml": "base: other\n"}, same: true},
		"the approved file changes":         {later: files{worktree + "sandbox.yaml": "base: unseen\n"}},
		"a file that it names changes":      {later: files{worktree + "app.env": "WORD=unseen\n"}},
		"the branch adds an override":       {later: files{worktree + "compose.override.yaml": proposedStack}},
		"the main checkout adds a variable": {later: files{".env": "A=1\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newStack(t)
			w.Repo.Write(worktree+"sandbox.yaml", "base: approved\n")
			ledger, record := w.Operations().Trust, recordOf(t, w, "topic", worktree)
			var err error
			record.ApprovedDigest, err = ledger.ApproveBranchDefinition(record)
			assert.NilError(t, err)
			assert.Check(t, cmp.Contains(w.Said(), "+base: approved"))

			for file, content := range c.later {
				w.Repo.Write(file, content)
			}
			ledger.MentionBranchDefinition(record)
			assert.Equal(t, strings.Contains(w.Said(), "using the one that you approved"), !c.same)
			cfg, err := ledger.ConfigOf(record)
			assert.NilError(t, err)
			assert.Equal(t, cfg.Base, "approved", "a running sandbox reads the approved copy")
		})
	}
}

func TestOnlyADefinitionThatDiffersIsMentionedOrApproved(t *testing.T) {
	t.Parallel()
	w := newStack(t)
	ledger, record := w.Operations().Trust, recordOf(t, w, "topic", ".worktrees/topic")
	for content, differs := range map[string]bool{trustedStack: false, proposedStack: true} {
		w.Worktree(record).Write("compose.yaml", content)
		ledger.MentionBranchDefinition(record)
		assert.Equal(t, strings.Contains(w.Said(), "differs in compose.yaml; using the main checkout's"), differs)

		digest, err := ledger.ApproveBranchDefinition(record)
		assert.NilError(t, err)
		assert.Equal(t, digest != "", differs)
		assert.Equal(t, w.Said() != "", differs)
	}
}
