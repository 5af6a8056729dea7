package state

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

func storeOf(repo *git.Repo) *Store {
	return &Store{Repo: repo, Locate: func(string) (Location, bool) { return Location{}, false }}
}

func created(t *testing.T) (*Store, Record) {
	t.Helper()
	states := storeOf(&git.Repo{CommonDir: t.TempDir()})
	record := states.place(Record{Identity: Identity{
		ID: "id", Branch: "b", Project: "p", WorktreePath: "f", Mode: config.Copy, Engine: engine.Endpoint{Host: "h"},
	}})
	assert.NilError(t, states.Create(t.Context(), record))
	return states, record
}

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
			assert.NilError(t, os.RemoveAll(repo.CommonDir))
			for file, content := range c.files {
				assert.NilError(t, store.WriteFile(filepath.Join(Dir(repo.CommonDir, "the-id"), file), []byte(content), 0o600))
			}
			assert.NilError(t, store.WriteFile(filepath.Join(Dir(repo.CommonDir, "logs"), "run.log"), nil, 0o600))
			records := storeOf(repo).Stored(t.Context())
			assert.Equal(t, len(records), 1)
			assert.ErrorContains(t, records[0].Problem, "state.json")
			assert.Equal(t, records[0].Branch, c.branch)
			assert.Equal(t, records[0].Repairable(), c.repairable)
		})
	}
}

func TestAnEngineIsKnownByItsIdentityOrElseItsAddress(t *testing.T) {
	first := Record{Identity: Identity{Engine: engine.Endpoint{Host: "tcp://a"}}}
	assert.Assert(t, first.WasMadeOn("any", "tcp://a") && !first.WasMadeOn("any", "tcp://b"))
	known := Record{Identity: Identity{Engine: first.Engine, EngineID: "one"}}
	assert.Assert(t, known.WasMadeOn("one", "tcp://b") && !known.WasMadeOn("two", "tcp://a"))
}

func TestAnOldHandleKeepsOthersChangesAndTakesThemUp(t *testing.T) {
	states, record := created(t)
	old := states.Handle(record)
	assert.NilError(t, states.Handle(record).Update(t.Context(), func(r *Record) { r.NREPLPort = 17555 }))
	assert.NilError(t, old.Update(t.Context(), func(r *Record) { r.PostSyncInDue = true }))
	for _, now := range []Record{old.Record(), states.Stored(t.Context())[0]} {
		assert.Assert(t, now.PostSyncInDue && now.NREPLPort == 17555)
	}
}

func TestUpdatesAtTheSameTimeAllLand(t *testing.T) {
	states, record := created(t)
	var group sync.WaitGroup
	for n := range 8 {
		group.Go(func() {
			assert.Check(t, states.Handle(record).Update(t.Context(), func(r *Record) { r.Services = append(r.Services, fmt.Sprint(n)) }))
		})
	}
	group.Wait()
	assert.Equal(t, len(states.Stored(t.Context())[0].Services), 8)
}

func TestAnUpdateRevivesNothing(t *testing.T) {
	states, record := created(t)
	assert.NilError(t, states.Delete(record.ID))
	markDue := func(r *Record) { r.PostSyncInDue = true }
	_, err := states.Update(t.Context(), record.ID, markDue)
	assert.ErrorIs(t, err, ErrGone)

	handle := states.Handle(record)
	assert.NilError(t, handle.Update(t.Context(), markDue))
	assert.Assert(t, handle.Record().PostSyncInDue)
	_, err = os.Stat(record.Dir())
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func TestARepairYieldsToAQuickerOneAndKeepsTheDamagedFile(t *testing.T) {
	states, record := created(t)
	rebuilt := record
	rebuilt.Base = "rebuilt"
	stored, repaired, err := states.Repair(t.Context(), rebuilt)
	assert.NilError(t, err)
	assert.Assert(t, !repaired && stored.Base == "")

	file := states.file(record.ID)
	assert.NilError(t, os.WriteFile(file, []byte("{"), 0o600))
	stored, repaired, err = states.Repair(t.Context(), rebuilt)
	assert.NilError(t, err)
	assert.Assert(t, repaired && stored.Base == "rebuilt")
	kept, err := os.ReadFile(file + store.AsideSuffix)
	assert.NilError(t, err)
	assert.Equal(t, string(kept), "{")
}
