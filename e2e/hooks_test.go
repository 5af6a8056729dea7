package e2e

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

// The reader fails unless postSyncIn has run before it, and postCreate fails unless the reader runs.
const (
	readerStack = idleAnchor + `
services:
  reader:
    <<: *idle
    command: [sh, -ec, "cp /code/installed /tmp/seen; exec sleep infinity"]
    healthcheck: {test: [CMD, test, -s, /tmp/seen], interval: 1s, retries: 300}
    volumes: [".:/code"]
`
	// The hooks keep their log in the workspace's home folder, out of sync's way. Each waits for a file.
	pausingHooks = `hooks:
  postSyncIn: echo fir""st; until [ -e /tmp/one ]; do sleep 0.1; done; cp README.md installed; echo postSyncIn >>~/hooks
  postCreate: echo sec""ond >&2; until [ -e /tmp/two ]; do sleep 0.1; done; getent hosts reader; echo postCreate >>~/hooks
`
	readHookLog = "paste -sd ' ' ~/hooks"
)

// startThroughPausingHooks checks that each hook's output shows while it runs. It returns what came before the first.
func (u user) startThroughPausingHooks(mode string) (said string) {
	u.t.Helper()
	start := u.background("start", "topic", "-d", "-y", "--mode", mode)
	said = start.expect("first")
	workspace := u.inspect("topic").Project + "-workspace-1"
	u.run("docker", "exec", workspace, "touch", "/tmp/one")
	start.expect("second")
	u.run("docker", "exec", workspace, "touch", "/tmp/two")
	assert.Equal(u.t, start.wait(), 0)
	assert.Equal(u.t, u.sh("topic", readHookLog), "postSyncIn postCreate")
	return said
}

// assertHooksRunInOrder leaves the sandbox "topic" running.
func assertHooksRunInOrder(t *testing.T, mode string) user {
	r, _ := newStackRepo(t, readerStack)
	r.commitFiles(map[string]string{".gitignore": "installed\n", "sandbox.yaml": pausingHooks})
	r.startThroughPausingHooks(mode)
	assert.Equal(t, r.shIn("topic", "reader", "cat /tmp/seen"), "First commit", "services that use the code wait for postSyncIn")

	r.worktree("topic").commit("README.md", "Second commit")
	assert.Equal(t, r.sh("topic", readHookLog), "postSyncIn postCreate", "exec runs no hook")
	r.must("sync-in", "topic")
	assert.Equal(t, r.sh("topic", readHookLog+"; cat installed"), "postSyncIn postCreate postSyncIn\nSecond commit")
	return r
}

func TestHooksRunInOrderAndAgainOnceTheVolumesAreGone(t *testing.T) {
	t.Parallel()
	r := assertHooksRunInOrder(t, "copy")
	commit := r.sh("topic", unsyncedWork+"git rev-parse HEAD")
	ref := lastRef(t, r.sandbox("stop", "topic").Stderr())
	r.run(append([]string{"docker", "volume", "rm"}, r.resources("volume", r.inspect("topic").Project)...)...)

	said := r.startThroughPausingHooks("copy")
	assertContains(t, said, "is gone", "sandbox-code", ref)
	for _, command := range printedCommand.FindAllStringSubmatch(said, -1) {
		r.run("sh", "-c", command[1])
	}
	assert.Equal(t, r.sh("topic", "git rev-parse HEAD; cat README.md loose.txt"), commit+"\nstaged\nloose")
	assert.Assert(t, !strings.Contains(r.start("topic").Stderr(), "gone"))
}

func TestPostSyncInRunsForACommitThatArrivesDuringARound(t *testing.T) {
	t.Parallel()
	assertPostSyncInRunsBetweenRounds(t, "mount")
}

func assertPostSyncInRunsBetweenRounds(t *testing.T, mode string) {
	r := newRepo(t)
	r.agentScript(`if [ -e work.txt ]; then echo "installed: $(cat "$HOME/installed")"; finish; exit; fi
echo waiting; until [ -e "$HOME/go" ]; do sleep 0.1; done; until commit First; do sleep 0.1; done`,
		"hooks:", `  postSyncIn: cat package-lock.json >"$HOME/installed" 2>/dev/null || true`)
	run := r.background("run", "topic", "-y", "--mode", mode, "--prompt", "Work")
	run.expect("waiting")
	r.worktree("topic").commit("package-lock.json", "a new dependency")
	r.run("docker", "exec", r.resources("container", r.inspect("topic").Project)[0], "sh", "-c", `touch "$HOME/go"`)
	assert.Equal(t, run.wait(), 0)
	run.expect("installed: a new dependency")

	r.worktree("topic").commit("package-lock.json", "one for an interactive agent")
	assertContains(t, r.must("agent", "topic"), "installed: one for an interactive agent")
}
