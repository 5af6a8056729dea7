//go:build stress

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/icmd"
)

// sized chooses between the sizes for CI and for `make stress`.
func sized(small, full int) int {
	if os.Getenv("STRESS") == "small" {
		return small
	}
	return full
}

const stressStack = idleAnchor + `
services:
  app: {<<: *idle, ports: ["80", "81"], volumes: ["data:/data"]}
volumes: {data: {}}
`

// assertNothingLeft checks the engine, the repository and the user's state for traces of sandboxes.
func (u user) assertNothingLeft(projects ...string) {
	u.t.Helper()
	for _, project := range projects {
		u.assertRemoved(project)
	}
	assert.Check(u.t, cmp.Len(u.list(), 0))
	assert.Check(u.t, cmp.Equal(u.git("for-each-ref", "refs/sandbox/*/pin"), ""))
	assert.Check(u.t, cmp.Equal(strings.Count(u.git("worktree", "list"), "\n"), 0))
	for _, pattern := range []string{".git/sandbox/*/state.json", ".worktrees/*", ".git/worktrees/*"} {
		left, _ := filepath.Glob(u.path(pattern))
		assert.Check(u.t, cmp.Len(left, 0))
	}
	assert.Check(u.t, !strings.Contains(u.read(filepath.Join(stateDir, "registry.json")), u.dir), "ports or subnets are still claimed")
	u.git("fsck", "--no-dangling")
}

func TestStressManySandboxes(t *testing.T) {
	r, _ := newStackRepo(t, stressStack)
	count := sized(8, 50)
	inParallel(count, 8, func(n int) {
		assert.Check(t, r.sandbox("start", fmt.Sprint("branch/", n), "-d", "-y").Equal(icmd.Success))
	})
	var projects, claims []string
	for _, sandbox := range r.list() {
		assert.Check(t, cmp.Equal(sandbox.State, "running"), sandbox.Branch)
		projects = append(projects, sandbox.Project)
		claims = append(claims, r.run("docker", "network", "inspect", "--format", "{{(index .IPAM.Config 0).Subnet}}", sandbox.Project+"_default"))
		for _, port := range sandbox.Ports {
			claims = append(claims, fmt.Sprint(port.Published))
		}
	}
	assert.Check(t, cmp.Len(slices.Compact(slices.Sorted(slices.Values(claims))), 3*count))

	inParallel(count, 8, func(n int) {
		assert.Check(t, r.sandbox("clean", fmt.Sprint("branch/", n), "--worktree").Equal(icmd.Success))
	})
	r.assertNothingLeft(projects...)
}

func TestStressGigabyteFile(t *testing.T) { assertStreamed(t, 1<<30) }

func TestStressEngineRestart(t *testing.T) {
	needThrowawayEngine(t)
	r, _ := newStackRepo(t, stressStack)
	r.agentScript(`if [ -e draft ]; then commit Second; finish; exit; fi
commit First; echo draft >draft; echo waiting; sleep 600`)
	var projects []string
	for _, mode := range []string{"mount", "copy"} {
		r.start(mode, "--mode", mode)
		r.shIn(mode, "app", "echo rows >/data/rows")
		projects = append(projects, r.inspect(mode).Project)
	}
	foreground := r.background("run", "mount", "--prompt", "Work")
	foreground.expect("waiting")
	r.must("run", "copy", "-d", "--prompt", "Work")
	r.background("logs", "copy", "--agent").expect("waiting")
	ui := r.dashboard(24, 80)
	ui.see(`copy +running +working`)
	icmd.RunCommand("env/engine.sh", "restart").Assert(t, icmd.Success)

	ui.see(`copy +stopped +failed`)
	assert.Check(t, foreground.wait() != 0)
	assertFails(t, r.sandbox("wait", "copy"), 1, "the sandbox went down")
	assertFails(t, r.sandbox("start", "--all"), 0, "run copy --resume", "run mount --resume")
	ui.see(`copy +running +failed`)
	ui.quit()
	for _, mode := range []string{"mount", "copy"} {
		assert.Equal(t, r.inspect(mode).State+" "+r.inspect(mode).AgentState, "running failed")
		r.awaitNoAgentLeft(mode)
		r.must("run", mode, "--resume")
		assert.Equal(t, r.git("log", "--format=%s", "main.."+mode), "Second\nFirst")
		assert.Equal(t, r.worktree(mode).read("draft"), "draft")
		assert.Equal(t, r.shIn(mode, "app", "cat /data/rows"), "rows")
		r.must("clean", mode, "--worktree", "--force")
	}
	r.assertNothingLeft(projects...)
}
