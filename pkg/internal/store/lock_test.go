package store

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"gotest.tools/v3/assert"
)

// waitBehind has a command hold a lock, and returns what a second one is told and how its wait ends.
func waitBehind(t *testing.T, shortened patience) (told []string, err error) {
	defer func(usual patience) { lockPatience = usual }(lockPatience)
	lockPatience = shortened
	file := filepath.Join(t.TempDir(), "lock")
	unlock, err := Lock(WithCaller(t.Context(), Caller{Command: "docker sandbox start topic"}), file)
	assert.NilError(t, err)
	defer unlock()
	assert.Assert(t, IsLocked(file))
	_, err = Lock(WithCaller(t.Context(), Caller{Waiting: func(holder string) { told = append(told, holder) }}), file)
	return told, err
}

func TestAWaitNamesTheHolderAndEnds(t *testing.T) {
	holder := fmt.Sprintf("another command (process %d, `docker sandbox start topic`)", os.Getpid())
	const tick = 10 * time.Millisecond

	told, err := waitBehind(t, patience{notice: tick, heartbeat: time.Hour, stalled: 3 * tick, total: time.Hour})
	assert.DeepEqual(t, told, []string{holder})
	assert.ErrorContains(t, err, holder+" holds a lock that this command needs, and has done nothing")

	_, err = waitBehind(t, patience{notice: tick, heartbeat: tick, stalled: 100 * tick, total: 120 * tick})
	assert.ErrorContains(t, err, holder+" has held")
}

func TestAHolderLeavesNoNameBehind(t *testing.T) {
	file := filepath.Join(t.TempDir(), "lock")
	unlock, err := Lock(context.Background(), file)
	assert.NilError(t, err)
	unlock()
	assert.Assert(t, !IsLocked(file))
	assert.Equal(t, readHolder(file).String(), "another command")
}
