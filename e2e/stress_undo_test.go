//go:build stress

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/icmd"
)

func TestStressKillsOfCheckpointsAndLandings(t *testing.T) {
	r, _ := newStackRepo(t, stressStack)
	r.commitFiles(map[string]string{".gitignore": ".env\n", ".worktreeinclude": ".env\n", ".env": "main\n"})
	r.grow(500, 1)
	r.write("README.md", "An edit of the user's\n")
	k := &killer{took: map[string]time.Duration{}, landed: map[string]int{}}
	each := sized(1, 40)
	var projects []string
	for n := 0; !k.hasLanded(each, "checkpoint", "start", "rewind", "land"); n++ {
		assert.Assert(t, n < 4*each+10, "too few kills have landed: %v", k.landed)
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			projects = append(projects, k.undoAndLand(r.during(t), fmt.Sprint("topic-", n), []string{"copy", "mount"}[n%2], n%3 == 2))
		})
	}
	t.Logf("kills: %v", k.landed)
	r.must("prune", "-y")
	r.assertNothingLeft(projects...)
}

// undoAndLand kills a checkpoint, a start from it, a rewind to it and the landing of its work, and returns the sandbox's project.
// With startFirst, a start follows the killed rewind, and must leave one state or the other.
func (k *killer) undoAndLand(r user, branch, mode string, startFirst bool) string {
	t := r.t
	r.start(branch, "--mode", mode)
	project := r.inspect(branch).Project
	t.Cleanup(r.cleanAll) // or one failure would fail every later round
	write := func(word string) {
		r.sh(branch, "echo "+word+" | tee -a src/*/* >.env; git commit -qam "+word+"; echo "+word+" >"+branch)
		r.shIn(branch, "app", "for n in $(seq 300); do echo "+word+" >/data/$n; done")
	}
	wordsOf := func(sandbox string) string {
		return r.sh(sandbox, "{ tail -qn 1 src/*/* .env "+branch+"; git log -1 --format=%s; } | sort -u") + " " +
			r.shIn(sandbox, "app", "cat /data/[0-9]* | uniq -c | tr -d ' '")
	}
	words := func() string { return wordsOf(branch) }
	write("good")
	r.run("docker", "exec", "--detach", r.container(branch, "app"), "sh", "-c", "while :; do echo >>/data/log; sleep 0.01; done")
	// A checkpoint that was killed at its very end exists.
	if rerun := k.interrupt(r, "checkpoint", branch, "good"); !strings.Contains(rerun.Stderr(), "already") {
		rerun.Assert(t, icmd.Success)
	}
	write("bad")
	damage := r.sh(branch, "git rev-parse HEAD")

	fork := "fork-" + branch
	k.interrupt(r, "start", fork, "-d", "-y", "--mode", mode, "--from-checkpoint", branch+":good").Assert(t, icmd.Success)
	assert.Equal(t, wordsOf(fork), "good 300good")
	r.must("clean", fork, "--worktree", "--force")

	k.kill(r, "rewind", branch, "good")
	if startFirst {
		r.start(branch)
		seen := words()
		assert.Assert(t, seen == "good 300good" || seen == "bad 300bad", seen)
	}
	r.must("rewind", branch, "good")
	assert.Equal(t, r.inspect(branch).State, "running")
	assert.Equal(t, words(), "good 300good")
	assert.Equal(t, r.worktree(branch).git("status", "--porcelain"), "?? "+branch)
	assert.Assert(t, r.saved(damage))
	// The first checkpoint that a rewind has taken is of the state before any kill.
	r.must("rewind", branch, r.checkpoints(branch)[1].Name, "--data-only")
	assert.Equal(t, words(), "good 300bad")

	r.sh(branch, "git add .; git commit -qm Last")
	r.commit("later-"+branch, "Later")
	k.interrupt(r, "land", branch, "--verify", "test -e "+branch, "--clean").Assert(t, icmd.Success)
	assert.Equal(t, r.git("log", "-3", "--format=%s"), "Last\ngood\nLater")
	assert.Equal(t, r.git("status", "--porcelain"), "M README.md")
	assert.Equal(t, len(r.list()), 0)
	return project
}
