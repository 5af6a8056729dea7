package teardown

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

func TestJudgeStopped(t *testing.T) {
	root := t.TempDir()
	states := &state.Store{Repo: &git.Repo{Root: root, CommonDir: filepath.Join(root, ".git")}}
	const branchGone, worktreeGone, merged = "its branch is gone", "its worktree is gone", "merged into trunk"
	for name, c := range map[string]struct {
		branch              branchState
		temporary, usersOwn bool
		want                pruneReason
	}{
		"in use":                         {},
		"temporary, in use":              {temporary: true},
		"merged":                         {branch: branchState{merged: true}, want: pruneReason{text: merged, withWorktree: true}},
		"merged, in the user's worktree": {branch: branchState{merged: true}, usersOwn: true, want: pruneReason{text: merged}},
		"no branch":                      {branch: branchState{branchGone: true}, want: pruneReason{text: branchGone}},
		"no worktree":                    {branch: branchState{worktreeGone: true}, want: pruneReason{text: worktreeGone}},
		"neither":                        {branch: branchState{branchGone: true, worktreeGone: true}, want: pruneReason{text: branchGone}},
		"temporary, no branch":           {branch: branchState{branchGone: true}, temporary: true, want: pruneReason{text: branchGone, withWorktree: true}},
		"temporary, no worktree":         {branch: branchState{worktreeGone: true}, temporary: true, want: pruneReason{text: worktreeGone, withWorktree: true}},
		"the worktree has moved":         {branch: branchState{worktreeGone: true, worktreeMoved: true}},
	} {
		t.Run(name, func(t *testing.T) {
			record, _, err := states.Find(t.Context(), "topic")
			assert.NilError(t, err)
			record.Base, record.Temporary = "trunk", c.temporary
			if c.usersOwn {
				record.SetWorktree(filepath.Join(root, "elsewhere"))
			}
			assert.Equal(t, judgeStopped(record, c.branch), c.want)
		})
	}
}

func TestJudgeFailedSave(t *testing.T) {
	broken, locked := errors.New("broken"), fmt.Errorf("sync: %w", store.ErrStillLocked)
	for name, c := range map[string]struct {
		saveErr error
		force   bool
		refusal string
	}{
		"a failure": {broken, false, "sandbox \"topic\" is kept, because its work could not be saved: broken\n" +
			"Correct that and run this again; `clean --force` would discard the work"},
		"a failure, forced": {broken, true, ""},
		"a lock":            {locked, false, locked.Error()},
		"a lock, forced":    {locked, true, locked.Error()},
	} {
		t.Run(name, func(t *testing.T) {
			err := judgeFailedSave("topic", c.saveErr, c.force)
			if c.refusal == "" {
				assert.NilError(t, err)
				return
			}
			assert.Error(t, err, c.refusal)
			assert.ErrorIs(t, err, c.saveErr)
		})
	}
}
