//go:build stress

package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/icmd"
)

// killer ends commands at random moments of the time that each last took.
type killer struct {
	mu     sync.Mutex
	took   map[string]time.Duration
	landed map[string]int
}

// interrupt kills a command, with docker and every git that it has started, and then runs it to its end.
// A command that finishes first does not count.
func (k *killer) interrupt(r user, args ...string) (rerun *icmd.Result) {
	k.kill(r, args...)
	return r.sandbox(args...)
}

// kill is interrupt without the second run.
func (k *killer) kill(r user, args ...string) (killed bool) {
	k.mu.Lock()
	delay := rand.N(k.took[args[0]] + 1)
	k.mu.Unlock()
	began, p := time.Now(), r.background(args...)
	var kill <-chan time.Time
	if delay > 0 {
		kill = time.After(delay)
	}
	select {
	case <-p.exited:
		assert.Equal(r.t, p.wait(), 0)
	case <-kill:
		_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL)
		r.t.Logf("killed %s after %v", strings.Join(args, " "), delay)
	}
	killed = p.wait() < 0
	k.mu.Lock()
	if killed {
		k.landed[args[0]]++
		k.took[args[0]] += k.took[args[0]] / 20 // so that the last moments get their share
	} else {
		k.took[args[0]] = time.Since(began)
	}
	k.mu.Unlock()
	return killed
}

func (k *killer) hasLanded(each int, commands ...string) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return !slices.ContainsFunc(commands, func(command string) bool { return k.landed[command] < each })
}

func TestStressKills(t *testing.T) {
	r, _ := newStackRepo(t, stressStack)
	r.grow(500, 1)
	r.agentScript(`commit "By the agent"; git rev-parse HEAD >>"$HOME/commits"; finish`)
	k := &killer{took: map[string]time.Duration{}, landed: map[string]int{}}
	each := sized(2, 50)
	var projects []string
	for n := 0; !k.hasLanded(each, "start", "sync-out", "run", "clean"); n++ {
		assert.Assert(t, n < 4*each+10, "too few kills have landed: %v", k.landed)
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			r := r
			r.t = t
			projects = append(projects, k.lifeOf(r, fmt.Sprint("topic-", n), []string{"copy", "mount"}[n%2]))
		})
	}
	t.Logf("kills: %v", k.landed)
	r.must("prune", "-y")
	r.assertNothingLeft(projects...)
}

// lifeOf takes a sandbox from start to clean, with a kill in each step, and returns its project.
func (k *killer) lifeOf(r user, branch, mode string) string {
	t, host := r.t, r.worktree(branch)
	k.interrupt(r, "start", branch, "-d", "-y", "--mode", mode).Assert(t, icmd.Success)
	project, workspace := r.inspect(branch).Project, r.container(branch, "workspace")
	inside := func(script string) string { return r.run("docker", "exec", workspace, "sh", "-ec", script) } // which syncs nothing
	assert.Equal(t, inside("git rev-parse HEAD; git status --porcelain"), r.tip("main"))
	assert.Equal(t, host.git("status", "--porcelain"), "")

	tip := inside("sed -i 1d src/*/*; git commit -qam Everything; echo draft >draft; git rev-parse HEAD")
	k.interrupt(r, "sync-out", branch).Assert(t, icmd.Success)
	assert.Equal(t, r.tip(branch), tip)
	assert.Equal(t, host.git("status", "--porcelain"), "?? draft")

	k.interrupt(r, "run", branch, "--prompt", "Work").Assert(t, icmd.Success)
	for commit := range strings.FieldsSeq(inside(`cat "$HOME/commits"`)) {
		r.git("merge-base", "--is-ancestor", commit, branch)
	}
	assert.Equal(t, host.read("draft"), "draft")

	tip = inside("git add -A; git commit -qm Unsynced; git rev-parse HEAD")
	// A clean that was killed at its very end has left nothing to find.
	if rerun := k.interrupt(r, "clean", branch, "--worktree", "--force"); !strings.Contains(rerun.Stderr(), "has no sandbox") {
		rerun.Assert(t, icmd.Success)
	}
	assert.Assert(t, r.tip(branch) == tip || r.saved(tip), "the last commit is lost")
	return project
}
