package gitsync

import (
	"context"
	"testing"

	"gotest.tools/v3/assert"
)

// renameBranch renames the host's branch while the syncer stays attached.
func (p *pair) renameBranch(name string) {
	p.host.Git("branch", "--move", name)
	p.Renamed = func(context.Context) (string, error) { return name, nil }
}

func TestTheSandboxsBranchFollowsARename(t *testing.T) {
	for name, shared := range map[string]bool{"copy": false, "mount": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := startedPair(t, shared)
			p.box.Commit("s", "s")
			p.renameBranch("second")
			assert.Equal(t, len(p.out().Saved), 0)
			assert.Equal(t, p.box.Git("branch", "--format=%(refname:short)"), "main\nsecond")
			p.assertSame()

			// As a later command sees it, with a branch of that name in the way.
			taken := p.box.Git("commit-tree", "-m", "In the way", "HEAD^{tree}")
			p.box.Git("branch", "third", taken)
			p.host.Git("branch", "--move", "third")
			p.Branch, p.Renamed = "third", nil
			p.box.Commit("s", "again")
			p.out()
			assert.Equal(t, p.box.Git("branch", "--show-current"), "third")
			p.assertSame()
			p.assertSaved(taken)
		})
	}
}

func TestARenameWaitsForTheSandboxsRebase(t *testing.T) {
	p := copied(t)
	p.box.Commit("s", "s")
	_, err := p.box.Try("rebase", "--exec", "false", "main")
	assert.Assert(t, err != nil)
	p.renameBranch("second")
	assert.Assert(t, stopped[*PausedError](p).Saved.Ref != "")
	p.box.Git("rebase", "--continue")
	p.out()
	assert.Equal(t, subjects(p.host), "Write s")
}
