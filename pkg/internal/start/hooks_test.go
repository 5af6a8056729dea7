package start_test

import (
	"fmt"
	"os"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

func TestAFailedHookIsRepeatedUntilItSucceeds(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, map[string]string{".gitignore": "*.log\n", "sandbox.yaml": `hooks:
  postSyncIn: echo sync >>hooks.log; cat packages.log
  postCreate: echo create >>hooks.log; cat seeds.log
`})
	request := start.Request{Branch: "topic", Yes: true, Mode: config.Copy}
	record, err := w.TryStart(request)
	assert.ErrorContains(t, err, "postSyncIn failed with exit code 1")
	assert.Assert(t, cmp.Contains(w.Said(), "cat: packages.log"))
	inside := w.Inside(record)
	inside.Write("packages.log", "")
	_, err = w.TryStart(request)
	assert.ErrorContains(t, err, "postCreate failed with exit code 1")
	assert.Assert(t, cmp.Contains(w.Said(), "cat: seeds.log"))
	inside.Write("seeds.log", "")
	w.Start("topic", "")
	w.Start("topic", "")
	assert.Equal(t, inside.Read("hooks.log"), "sync\nsync\ncreate\ncreate\n")

	inside.Write("hooks.log", "")
	assert.NilError(t, os.Remove(inside.Join("packages.log")))
	commit := w.Worktree(record).Commit("new.txt", "new")
	_, err = w.Open("topic").SyncIn(t.Context(), workspace.SyncInOptions{})
	assert.ErrorContains(t, err, "postSyncIn failed")
	assert.Equal(t, inside.Head(), commit)
	inside.Write("packages.log", "")
	_, err = w.Open("topic").SyncIn(t.Context(), workspace.SyncInOptions{})
	assert.NilError(t, err)
	assert.Equal(t, inside.Read("hooks.log"), "sync\nsync\n")
}

func TestSyncInRunsTheHookThatIsConfiguredNow(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, map[string]string{".gitignore": "*.log\n", ".sandcastle.json": `{"postSyncIn": "echo sandcastle >>hooks.log"}`})
	record := w.Start("topic", config.Mount)

	w.Repo.Write("sandbox.yaml", "hooks: {postSyncIn: echo yaml >>hooks.log}\n")
	_, err := w.Open("topic").SyncIn(t.Context(), workspace.SyncInOptions{})
	assert.NilError(t, err)
	assert.Equal(t, w.Inside(record).Read("hooks.log"), "sandcastle\nyaml\n")
}

func TestCodeThatArrivesUnaskedLeavesPostSyncInToTheNextAgent(t *testing.T) {
	t.Parallel()
	w := newShop(t)
	record := w.Start("topic", config.Mount)
	inside := w.Inside(record)
	w.Stop("topic")
	commit := w.Worktree(record).Commit("package-lock.json", "a new dependency")

	w.Start("topic", "")
	assert.Equal(t, inside.Head(), commit)
	assert.Equal(t, inside.Read("hooks.log"), "sync\ncreate\n")
	for range 2 {
		assert.NilError(t, w.Open("topic").PostSyncInIfAlone(t.Context()))
		assert.Equal(t, inside.Read("hooks.log"), "sync\ncreate\nsync\n")
	}
}

func TestAHookWithInputsRunsOnlyWhenTheyHaveChanged(t *testing.T) {
	t.Parallel()
	const hook = "hooks: {postSyncIn: {run: 'echo ran >>hooks.log; test ! -e fail.log%s', inputs: [lock, '**/package.json', patches, private.log]}}\n"
	w := sandboxtest.New(t, map[string]string{
		".gitignore": "*.log\n", ".worktreeinclude": "private.log\n", "sandbox.yaml": fmt.Sprintf(hook, ""),
		"lock": "1", "web/a b/package.json": "1", "patches/-one": "1",
	})
	w.Repo.Write("private.log", "1")
	record := w.Start("topic", config.Copy)
	host, inside := w.Worktree(record), w.Inside(record)
	syncIn := func() { _, _ = w.Open("topic").SyncIn(t.Context(), workspace.SyncInOptions{Uncommitted: true}) }
	startAgain := func() { w.Start("topic", "") }
	for _, step := range []struct {
		what   string
		change func()
		then   func()
		runs   bool
	}{
		{"nothing", func() {}, syncIn, false},
		{"another file", func() { host.Commit("README.md", "2") }, syncIn, false},
		{"an uncommitted edit", func() { host.Write("lock", "2") }, syncIn, true},
		{"its commit", func() { host.Commit("lock", "2") }, syncIn, false},
		{"a pattern's file", func() { host.Commit("web/a b/package.json", "2") }, syncIn, true},
		{"a new file of a folder", func() { host.Write("patches/two", "1") }, syncIn, true},
		{"a deleted one", func() { host.Git("rm", "--", "patches/-one") }, syncIn, true},
		{"an ignored input", func() { inside.Write("private.log", "2") }, syncIn, true},
		{"the sandbox's own edit, which the sync undoes", func() { inside.Write("lock", "3") }, syncIn, true},
		{"a stop", func() { w.Stop("topic") }, startAgain, false},
		{"the command", func() { w.Repo.Write("sandbox.yaml", fmt.Sprintf(hook, "; true")) }, startAgain, true},
		{"a run that fails", func() { host.Write("lock", "4"); inside.Write("fail.log", "") }, syncIn, true},
		{"the inputs of the run before it", func() { host.Write("lock", "2"); _ = os.Remove(inside.Join("fail.log")) }, syncIn, true},
		{"an input that matches nothing", func() { _ = os.Remove(inside.Join("private.log")) }, syncIn, true},
		{"nothing since", func() {}, syncIn, true},
	} {
		inside.Write("hooks.log", "")
		step.change()
		step.then()
		assert.Equal(t, inside.Read("hooks.log") != "", step.runs, "after a change of %s", step.what)
	}
	assert.Assert(t, cmp.Contains(w.Said(), `its input "private.log" matches no file`))
}
