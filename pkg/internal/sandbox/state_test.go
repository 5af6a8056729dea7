package sandbox

import (
	"os"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

func TestARecordThatCannotBeUsedStillNamesItsSandbox(t *testing.T) {
	root := t.TempDir()
	repo := &git.Repo{Root: root, CommonDir: filepath.Join(root, ".git")}
	const saved = "name: app\nservices:\n  workspace:\n    image: x\n    labels: {docker-sandbox.id: the-id, docker-sandbox.branch: from/compose}\n"
	for name, c := range map[string]struct {
		files      map[string]string
		branch     string
		repairable bool
	}{
		"cut short":      {map[string]string{"state.json": `{"version": 1, "data": {"branch": "fix/\"it\"", "pro`}, `fix/"it"`, true},
		"empty":          {map[string]string{"state.json": "", "compose.yaml": saved}, "from/compose", true},
		"no fields":      {map[string]string{"state.json": `{"version": 1, "data": {}}`, "compose.yaml": saved}, "from/compose", true},
		"missing":        {map[string]string{"compose.yaml": saved}, "from/compose", true},
		"both cut short": {map[string]string{"state.json": "", "compose.yaml": "name: ap"}, "the-id", true},
		"nothing tells":  {map[string]string{"state.json": "\x00\x00"}, "the-id", true},
		"newer":          {map[string]string{"state.json": `{"version": 2, "data": {"branch": "topic"}}`}, "topic", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("DOCKER_SANDBOX_HOME", t.TempDir())
			assert.NilError(t, os.RemoveAll(repo.CommonDir))
			for file, content := range c.files {
				assert.NilError(t, store.WriteFile(filepath.Join(stateDir(repo.CommonDir, "the-id"), file), []byte(content), 0o600))
			}
			assert.NilError(t, store.WriteFile(filepath.Join(stateDir(repo.CommonDir, "logs"), "run.log"), nil, 0o600))
			states := readStates(t.Context(), repo)
			assert.Equal(t, len(states), 1)
			assert.ErrorContains(t, states[0].Problem, "state.json")
			assert.Equal(t, states[0].Branch, c.branch)
			assert.Equal(t, states[0].Repairable(), c.repairable)
		})
	}
}

func TestOnlyAVolumeThatWasMadeCanBeLost(t *testing.T) {
	wanted, made, present := []string{"new", "kept", "lost"}, []string{"kept", "lost", "dropped"}, []string{"kept"}
	assert.DeepEqual(t, lostVolumes(wanted, made, present), []string{"lost"})
}

func TestAnEngineIsKnownByItsIdentityOrElseItsAddress(t *testing.T) {
	first := State{Engine: engine.Endpoint{Host: "tcp://a"}}
	assert.Assert(t, first.wasMadeOn("any", "tcp://a") && !first.wasMadeOn("any", "tcp://b"))
	known := State{Engine: first.Engine, EngineID: "one"}
	assert.Assert(t, known.wasMadeOn("one", "tcp://b") && !known.wasMadeOn("two", "tcp://a"))
}

func TestAnUpdateKeepsOthersChangesAndRevivesNothing(t *testing.T) {
	m := &Manager{Repo: &git.Repo{CommonDir: t.TempDir()}}
	state := State{ID: "id", Branch: "b", Project: "p", Folder: "f", Mode: config.Copy, Engine: engine.Endpoint{Host: "h"}}
	old, current := &Sandbox{State: state, Manager: m}, &Sandbox{State: state, Manager: m}
	current.NREPLPort = 17555
	assert.NilError(t, current.record())
	markDue := func(state *State) { state.PostSyncInDue = true }
	assert.NilError(t, old.update(t.Context(), markDue))
	stored := readStates(t.Context(), m.Repo)[0]
	assert.Assert(t, stored.PostSyncInDue && stored.NREPLPort == 17555)

	assert.NilError(t, os.RemoveAll(old.Dir()))
	assert.NilError(t, old.update(t.Context(), markDue))
	assert.Equal(t, len(readStates(t.Context(), m.Repo)), 0)
}

func TestADamagedTrustRecordApprovesNothing(t *testing.T) {
	root := t.TempDir()
	m := &Manager{Repo: &git.Repo{Root: root, CommonDir: filepath.Join(root, ".git")}}
	assert.NilError(t, store.WriteFile(filepath.Join(root, "sandbox.yaml"), []byte("share: [api]\n"), 0o600))
	assert.NilError(t, store.WriteFile(m.trustFile(), nil, 0o600))
	assert.ErrorContains(t, m.checkTrust(), "--branch-definition")
}
