package gitsync

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"
)

// The user's git runs just before each command that sync changes something with, in turn.
func TestTheUsersGitAtEachStep(t *testing.T) {
	for name, shared := range map[string]bool{"copy": false, "mount": true} {
		for step := 1; ; step++ {
			p := startedPair(t, shared)
			p.box.Commit("s", "s")
			p.host.Write("h", "h")
			outcome := filepath.Join(tempDir(t), "outcome")
			restore := withGitWrapper(t, fmt.Sprintf(`case $1 in update-ref|read-tree)
				echo >>$dir/count
				if [ $(wc -l <$dir/count) = %d ]; then
					(cd %s; env -i HOME=$HOME $real add h && echo staged || echo refused) >%s 2>/dev/null
				fi
			esac`, step, p.host.Path, outcome))
			p.out()
			restore()
			said, err := os.ReadFile(outcome)
			if err != nil {
				assert.Assert(t, step > 3, "only %d steps", step)
				break
			}
			want := map[string]string{"staged\n": "A  h", "refused\n": "?? h"}[string(said)]
			assert.Equal(t, status(p.host), want, "%s mode, step %d", name, step)
			assert.Equal(t, p.host.Head(), p.box.Head())
		}
	}
}

// duringCheckout has the sandbox's git run script in the middle of writing the file "h".
func (p *pair) duringCheckout(script string) {
	p.box.Git("config", "filter.hook.smudge", "(unset GIT_INDEX_FILE; "+script+") >&2; cat")
	p.box.Write(".git/info/attributes", "h filter=hook\n")
}

func TestTheAgentsGitIsRefusedWhileSyncMovesTheSandbox(t *testing.T) {
	p := copied(t)
	p.host.Commit("h", "h")
	p.duringCheckout(`echo s >s; git add s || echo add >>.git/refused; git update-ref HEAD HEAD^ || echo reset >>.git/refused`)
	p.in()
	assert.Equal(t, p.box.Read(".git/refused"), "add\nreset\n")
	assert.Equal(t, p.box.Head(), p.host.Head())
	assert.Equal(t, p.box.Git("reflog", "-1", "--format=%gs", "topic"), "docker sandbox: sync")
	p.box.Git("add", "s")
	p.assertValid()
}

func TestLocksThatAKilledSyncLeftInsideAreRemoved(t *testing.T) {
	p := copied(t)
	p.host.Commit("h", "h")
	p.duringCheckout(`cd .git; tar -cf locks.tar index.lock HEAD.lock refs/heads/topic.lock`)
	p.in()
	p.reopen()
	p.box.Git("-c", "alias.restore-locks=!tar -C .git -xf .git/locks.tar", "restore-locks")
	p.host.Commit("later", "later")
	p.in()
	p.assertSame()
	p.box.Commit("s", "s")
}

func TestAnotherGitsLockIsLeftAloneAndNamed(t *testing.T) {
	for _, lock := range []string{"index.lock", "HEAD.lock"} {
		t.Run(lock, func(t *testing.T) {
			p := mounted(t)
			p.box.Commit("s", "s")
			before, file := picture(p.host), filepath.Join(p.Worktree.GitDir, lock)
			assert.NilError(t, os.WriteFile(file, nil, 0o644))
			_, err := p.Out(t.Context())
			assert.ErrorContains(t, err, file)
			assert.Equal(t, picture(p.host), before)
			assert.NilError(t, os.Remove(file))
			p.out()
			p.assertClean()
		})
	}
}

func TestWhatIsStagedAfterAnInterruptedSyncStaysStaged(t *testing.T) {
	p := startedPair(t, true)
	p.box.Commit("s", "s")
	restore := withGitWrapper(t, `case "$*" in read-tree\ -i*) kill -9 $$; esac`)
	_, err := p.Out(t.Context())
	restore()
	assert.Assert(t, err != nil)

	p.host.Write("h", "h")
	p.host.Git("add", "h")
	p.out()
	assert.Equal(t, status(p.host), "A  h")
	assert.Equal(t, p.host.Head(), p.box.Head())
}

func TestASwitchOfBranchDuringASyncMovesNothing(t *testing.T) {
	p := startedPair(t, true)
	p.main.Git("branch", "other", "main^")
	own := p.box.Head()
	p.host.Commit("h", "h")
	restore := withGitWrapper(t, `[ $1 != for-each-ref ] || { $real "$@"; cd `+p.host.Path+`; exec env -i $real switch --quiet other; }`)
	_, err := p.Follow(t.Context())
	restore()
	assert.ErrorContains(t, err, `on branch "other"`)
	assert.Equal(t, p.box.Head(), own)
}

func TestACommitOnTheSandboxsBaseIsNotOverwritten(t *testing.T) {
	p := startedPair(t, false)
	p.main.Commit("m", "m")
	own := p.box.Git("commit-tree", "-p", "main", "-m", "On the base", "main^{tree}")
	restore := withGitWrapper(t, `[ $1 != pack-objects ] || (cd `+p.box.Path+`; env -i $real update-ref refs/heads/main `+own+`)`)
	p.out()
	restore()
	assert.Equal(t, p.box.Git("rev-parse", "main"), own)
}
