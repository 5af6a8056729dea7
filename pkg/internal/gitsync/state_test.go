package gitsync

import (
	"os"
	"testing"

	"gotest.tools/v3/assert"
)

func TestSyncGoesOnWithoutItsRecord(t *testing.T) {
	for name, shared := range map[string]bool{"copy": false, "mount": true} {
		for fault, damage := range map[string]func(string) error{
			"missing": os.Remove,
			"empty":   func(file string) error { return os.Truncate(file, 0) },
		} {
			t.Run(name+" "+fault, func(t *testing.T) {
				t.Parallel()
				p := startedPair(t, shared)
				p.host.Commit("h", "h")
				p.host.Write("notes", "the user's")
				p.box.Commit("s", "s")
				p.box.Write("draft", "the agent's")
				assert.NilError(t, damage(stateFile(p.StateDir)))
				p.started().out()
				assert.Equal(t, subjects(p.host), "Write h; Write s")
				assert.Equal(t, status(p.host), "?? draft\n?? notes")
			})
		}
	}
}

func TestArrivalsAreRememberedUntilCleared(t *testing.T) {
	for name, shared := range map[string]bool{"copy": false, "mount": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := startedPair(t, shared)
			assert.NilError(t, ClearArrivals(t.Context(), p.StateDir))
			p.box.Commit("s", "s")
			p.out()
			assert.Assert(t, !HasArrivals(p.StateDir), "the sandbox's own commit")

			p.box.Commit("s", "again")
			p.host.Commit("package-lock.json", "{}")
			p.out()
			p.out()
			assert.Assert(t, HasArrivals(p.StateDir))
		})
	}
}
