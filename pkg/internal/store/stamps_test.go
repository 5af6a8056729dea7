package store

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"gotest.tools/v3/assert"
)

func TestStamps(t *testing.T) {
	var stamps Stamps
	file := filepath.Join(t.TempDir(), "file")
	touch := func(at time.Time) {
		assert.NilError(t, os.WriteFile(file, nil, 0o600))
		assert.NilError(t, os.Chtimes(file, at, at))
	}
	assert.Assert(t, stamps.Changed(file), "it is new to the stamps")
	assert.Assert(t, !stamps.Changed(file))
	touch(time.Now().Add(-time.Hour))
	assert.Assert(t, stamps.Changed(file))
	assert.Assert(t, stamps.seen[file].recheck.IsZero())

	touch(time.Now().Add(time.Second))
	assert.Assert(t, stamps.Changed(file))
	assert.Assert(t, !stamps.seen[file].recheck.IsZero(), "another change may get the same time")
	stamps.seen[file] = stamp{modified: stamps.seen[file].modified, recheck: time.Now().Add(-time.Second)}
	assert.Assert(t, stamps.Changed(file))
}
