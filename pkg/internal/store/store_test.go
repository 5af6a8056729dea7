package store

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sync/errgroup"
	"gotest.tools/v3/assert"
)

func increment(n *int) error {
	*n++
	return nil
}

func TestUnreadableFilesAreLeftAlone(t *testing.T) {
	for name, c := range map[string]struct{ content, want string }{
		"newer format": {`{"version": 2, "data": "another shape"}`, "has format 2, from a newer docker sandbox"},
		"cut short":    {`{"version": 1, "da`, "is damaged"},
		"empty":        {"", "is damaged"},
		"no data":      {"{}", "is damaged"},
		"wrong type":   {`{"version": 1, "data": "x"}`, "is damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "state.json")
			assert.NilError(t, os.WriteFile(file, []byte(c.content), 0o600))
			assert.ErrorContains(t, Update(t.Context(), file, increment), file+" "+c.want)
			content, err := os.ReadFile(file)
			assert.NilError(t, err)
			assert.Equal(t, string(content), c.content)
		})
	}
}

func TestConcurrentUpdatesAllCount(t *testing.T) {
	file := filepath.Join(t.TempDir(), "new", "state.json")
	var group errgroup.Group
	for range 20 {
		group.Go(func() error { return Update(t.Context(), file, increment) })
	}
	assert.NilError(t, group.Wait())
	content, err := os.ReadFile(file)
	assert.NilError(t, err)
	assert.Equal(t, string(content), "{\n  \"version\": 1,\n  \"data\": 20\n}\n")
}

func TestFailedUpdateWritesNothing(t *testing.T) {
	file, failure := filepath.Join(t.TempDir(), "state.json"), errors.New("no")
	assert.ErrorIs(t, Update(t.Context(), file, func(*int) error { return failure }), failure)
	_, found, err := Read[int](file)
	assert.NilError(t, err)
	assert.Assert(t, !found)
}

func TestWaitForALockCanBeCancelled(t *testing.T) {
	file := filepath.Join(t.TempDir(), "lock")
	unlock, err := Lock(t.Context(), file)
	assert.NilError(t, err)
	defer unlock()
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	_, err = Lock(ctx, file)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestSameContentKeepsTheFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "gitlink")
	write := func(content string) os.FileInfo {
		assert.NilError(t, WriteFile(file, []byte(content), 0o644))
		info, err := os.Stat(file)
		assert.NilError(t, err)
		return info
	}
	first := write("a")
	assert.Assert(t, os.SameFile(first, write("a")))
	assert.Assert(t, !os.SameFile(first, write("b")))
}

func TestADamagedFileIsSetAsideAndANewerOneIsNot(t *testing.T) {
	file := filepath.Join(t.TempDir(), "stack.json")
	var notices []string
	read := func(content string) error {
		assert.NilError(t, os.WriteFile(file, []byte(content), 0o600))
		_, found, err := ReadOrSetAside[int](file, func(notice string) { notices = append(notices, notice) })
		assert.Assert(t, !found)
		return err
	}
	assert.ErrorIs(t, read(`{"version": 2}`), ErrNewer)
	assert.NilError(t, read("half a fi"))
	assert.DeepEqual(t, notices, []string{file + " could not be read, and is kept as stack.json.damaged"})
	kept, err := os.ReadFile(file + ".damaged")
	assert.NilError(t, err)
	assert.Equal(t, string(kept), "half a fi")
}
