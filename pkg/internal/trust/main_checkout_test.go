package trust_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

const (
	trustedStack  = "services: {app: {image: trusted, env_file: app.env}}\n"
	proposedStack = "services: {app: {image: proposed, env_file: app.env}}\n"
)

func newStack(t *testing.T) *sandboxtest.World {
	t.Helper()
	return sandboxtest.New(t, files{"compose.yaml": trustedStack, "app.env": "WORD=trusted\n"})
}

func recordOf(t *testing.T, w *sandboxtest.World, branch, worktree string) state.Record {
	t.Helper()
	record, _, err := w.Operations().States.Find(t.Context(), branch)
	assert.NilError(t, err)
	record.SetWorktree(w.Repo.Join(worktree))
	return record
}

// syncIntoMain runs change as the sync of a sandbox whose branch is in the main checkout.
func syncIntoMain(t *testing.T, w *sandboxtest.World, change func() error) error {
	t.Helper()
	return w.Operations().Trust.GuardSync(t.Context(), recordOf(t, w, "main", "."), change)
}

func writes(dir gittest.Dir, name, content string) func() error {
	return func() error { return os.WriteFile(dir.Join(name), []byte(content), 0o644) }
}

func configError(w *sandboxtest.World) error {
	_, err := w.Operations().Trust.Config()
	return err
}

func TestWhatASyncMayChangeInTheMainCheckout(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		file, content string // no content deletes it
		diff          string // shown for approval, if that is needed
	}{
		"the code":              {file: "README.md", content: "new\n"},
		"the same content":      {file: "compose.yaml", content: trustedStack},
		"the Compose file":      {file: "compose.yaml", content: proposedStack, diff: "-" + trustedStack + "+" + proposedStack},
		"a file that it names":  {file: "app.env", content: "WORD=new\n", diff: "-WORD=trusted\n+WORD=new\n"},
		"a deleted file":        {file: "app.env", diff: "-WORD=trusted\n"},
		"a new override":        {file: "compose.override.yaml", content: proposedStack, diff: "+" + proposedStack},
		"a new sandbox.yaml":    {file: "sandbox.yaml", content: "share: app\n", diff: "+share: app\n"},
		"new Compose variables": {file: ".env", content: "A=1\n", diff: "+A=1\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newStack(t)
			change := writes(w.Repo, c.file, c.content)
			if c.content == "" {
				change = func() error { return os.Remove(w.Repo.Join(c.file)) }
			}
			assert.NilError(t, syncIntoMain(t, w, change))
			if c.diff != "" {
				refusal := "definition, in " + c.file + "; undo that, or see and approve it with `docker sandbox start -d --branch-definition main`"
				assert.Check(t, cmp.Contains(w.Said(), refusal))
				assert.ErrorContains(t, configError(w), refusal)
				assert.NilError(t, w.Operations().Trust.ApproveSyncedDefinition(t.Context()))
			}
			said := w.Said()
			assert.Check(t, strings.Contains(said, c.diff) && (said == "") == (c.diff == ""), said)
			assert.NilError(t, configError(w))

			w.Repo.Write("app.env", "WORD=mine\n")
			assert.NilError(t, configError(w), "the user's own edit needs no approval")
		})
	}
}

func TestASyncedDefinitionStaysUntrustedUntilItIsUndone(t *testing.T) {
	t.Parallel()
	w := newStack(t)
	broken := errors.New("the sync broke off")
	err := syncIntoMain(t, w, func() error {
		assert.NilError(t, configError(w), "another command, before the sync has written")
		w.Repo.Write("compose.yaml", proposedStack)
		assert.ErrorContains(t, configError(w), "compose.yaml", "the next command, if the sync is killed here")
		return broken
	})
	assert.ErrorIs(t, err, broken)

	assert.NilError(t, syncIntoMain(t, w, writes(w.Repo, "README.md", "new\n")))
	assert.ErrorContains(t, configError(w), "compose.yaml", "a later sync must not approve it")

	w.Repo.Write("compose.yaml", trustedStack)
	assert.NilError(t, configError(w))
}

func TestADamagedTrustRecordApprovesNothing(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, files{"sandbox.yaml": "share: [api]\n"})
	w.Repo.Write(".git/sandbox/trusted.json", "")
	assert.ErrorContains(t, configError(w), "--branch-definition main")

	assert.NilError(t, w.Operations().Trust.ApproveSyncedDefinition(t.Context()))
	assert.Check(t, cmp.Contains(w.Said(), "+share: [api]"))
	assert.NilError(t, configError(w))
}
