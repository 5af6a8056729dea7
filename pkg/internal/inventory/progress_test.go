package inventory_test

import (
	"os"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/inventory"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest"
)

func TestMain(m *testing.M) { os.Exit(gittest.Isolate(m.Run)) }

func TestInspectShowsAClashBeforeAnythingIsSynced(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, map[string]string{"shared.txt": "base\n"})
	mounted, copied, idle := w.Start("mounted", config.Mount), w.Start("copied", config.Copy), w.Start("idle", config.Copy)
	w.Inside(mounted).Commit("shared.txt", "mounted\n")
	w.Inside(mounted).Commit("new file", "")
	w.Inside(copied).Commit("own.txt", "")
	w.Inside(copied).Write("shared.txt", "copied\n")
	w.Inside(copied).Write("new file", "")
	w.Repo.Commit("own.txt", "the base's change is no sandbox's\n")
	standing := func(branch string) inventory.Standing {
		details, err := w.Operations().Lister.Inspect(t.Context(), w.Open(branch).Record())
		assert.NilError(t, err)
		return details.Standing
	}
	with := func(branch string) []inventory.Overlap {
		return []inventory.Overlap{{Branch: branch, Files: []string{"new file", "shared.txt"}, Count: 2}}
	}
	check := func() {
		t.Helper()
		assert.DeepEqual(t, standing("mounted"), inventory.Standing{Ahead: 2, Behind: 1, Overlaps: with("copied")})
		assert.DeepEqual(t, standing("copied"), inventory.Standing{Ahead: 1, Behind: 1, Uncommitted: true, Overlaps: with("mounted")})
		assert.DeepEqual(t, standing("idle"), inventory.Standing{Behind: 1, Overlaps: []inventory.Overlap{}})
	}
	check()
	assert.Equal(t, w.Repo.Git("rev-parse", "copied"), string(idle.StartCommit), "inspect has synced")

	for _, branch := range []string{"mounted", "copied"} {
		_, err := w.Open(branch).SyncOut(t.Context())
		assert.NilError(t, err)
	}
	check()
	w.Stop("mounted")
	w.Stop("copied")
	check()
}
