package e2e

import (
	"testing"

	"gotest.tools/v3/assert"
)

// The hooks of these tests keep a log in the workspace's home folder, out of sync's way.
const readHookLog = "paste -sd ' ' ~/hooks"

func TestHookOrder(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"mount", "copy"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t)
			r.commit(".gitignore", "installed")
			r.useTemplateWithReader("", "installed", `hooks:
  postSyncIn: cp README.md installed; echo postSyncIn >>~/hooks
  postCreate: getent hosts reader; echo postCreate >>~/hooks
`)
			r.start("topic", "--mode", mode)
			assert.Equal(t, r.readerCat("/tmp/seen"), "First commit", "services that use the code wait for postSyncIn")
			assert.Equal(t, r.sh("topic", readHookLog), "postSyncIn postCreate")

			r.must("stop", "topic")
			r.start("topic")
			r.worktree("topic").commit("README.md", "Second commit")
			assert.Equal(t, r.sh("topic", readHookLog), "postSyncIn postCreate", "neither a restart nor the automatic sync runs hooks")

			r.must("sync-in", "topic")
			assert.Equal(t, r.sh("topic", readHookLog+"; cat installed"), "postSyncIn postCreate postSyncIn\nSecond commit")
		})
	}
}

func TestHookOutputIsStreamed(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.configure(`hooks:
  postSyncIn: echo fir""st; until [ -e one ]; do sleep 0.1; done
  postCreate: echo sec""ond >&2; until [ -e two ]; do sleep 0.1; done
`)
	p := r.background("start", "topic", "-d", "-y")
	p.expect("first")
	r.worktree("topic").write("one", "")
	p.expect("second")
	r.worktree("topic").write("two", "")
	assert.Equal(t, p.wait(), 0)
}

func TestFailedHookIsRepeatedUntilItSucceeds(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.configure(`hooks:
  postSyncIn: echo postSyncIn >>~/hooks; cat ~/packages
  postCreate: echo postCreate >>~/hooks; cat ~/seeds
`)
	start := []string{"start", "topic", "-d", "-y", "--mode", "copy"}
	assertFails(t, r.sandbox(start...), 1, "packages: No such file", "postSyncIn failed with exit code 1")
	r.sh("topic", "touch ~/packages")
	assertFails(t, r.sandbox(start...), 1, "seeds: No such file", "postCreate failed with exit code 1")
	r.sh("topic", "touch ~/seeds")
	r.must(start...)
	r.must(start...)
	assert.Equal(t, r.sh("topic", readHookLog), "postSyncIn postSyncIn postCreate postCreate")

	r.sh("topic", "rm ~/packages ~/hooks")
	commit := r.worktree("topic").commit("new.txt", "Outside")
	assertFails(t, r.sandbox("sync-in", "topic"), 1, "postSyncIn failed")
	assert.Equal(t, r.sh("topic", "touch ~/packages; git rev-parse HEAD"), commit)
	r.must("sync-in", "topic")
	assert.Equal(t, r.sh("topic", readHookLog), "postSyncIn postSyncIn")
}

func TestSandcastleFileSuppliesPostSyncIn(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.write(".sandcastle.json", `{"postSyncIn": `)
	assertFails(t, r.sandbox("start", "topic", "-d", "-y"), 1, ".sandcastle.json")
	r.assertNoSandbox()

	r.commit(".sandcastle.json", `{"postSyncIn": "echo sandcastle >>~/hooks", "other": 1}`)
	r.start("topic")
	assert.Equal(t, r.sh("topic", readHookLog), "sandcastle")

	r.configure("hooks: {postSyncIn: echo yaml >>~/hooks}\n")
	r.must("sync-in", "topic")
	assert.Equal(t, r.sh("topic", readHookLog), "sandcastle yaml")
}

func TestPostSyncInRunsForACommitThatArrivesDuringARound(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"copy", "mount"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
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
		})
	}
}
