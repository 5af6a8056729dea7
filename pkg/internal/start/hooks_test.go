package start_test

import (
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
