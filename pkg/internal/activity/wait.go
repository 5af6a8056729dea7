package activity

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/deadline"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// Wait calls settled with the foremost record of each sandbox once no agent works in it, and returns after the
// last or, with first set, after the first. When ctx ends, it returns the cause.
func (s Store) Wait(ctx context.Context, sandboxIDs []string, first bool, settled func(index int, record Record)) error {
	last := make([]Record, len(sandboxIDs))
	isSettled := make([]bool, len(sandboxIDs))
	for {
		for i, id := range sandboxIDs {
			if isSettled[i] {
				continue
			}
			records := s.Of(id)
			if record, found := Foremost(records); found {
				last[i] = record
			} else if last[i].IsLive() {
				last[i].State, last[i].Ending = Interrupted, &Ending{Reason: "interrupted", Error: ErrGone.Error()}
			}
			if isSettled[i] = !slices.ContainsFunc(records, func(r Record) bool { return r.State == Working }); isSettled[i] {
				settled(i, last[i])
			}
		}
		if !slices.Contains(isSettled, false) || first && slices.Contains(isSettled, true) {
			return nil
		}
		if err := deadline.Sleep(ctx, 2*followInterval); err != nil {
			return err
		}
	}
}

const (
	// responseTime is how long a process gets to take a request to stop.
	responseTime = 10 * time.Second
	// stopTime is how long it then gets to end its agent and to sync.
	stopTime = 3 * time.Minute
)

// Stop asks the process behind each record to end its agent, and returns the records once all have ended.
func Stop(ctx context.Context, records []Record) (ended []Record, failures error) {
	for _, record := range records {
		if err := os.WriteFile(record.stopFile(), nil, 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	for _, record := range records {
		now, err := awaitEnd(ctx, record)
		if err == nil {
			ended = append(ended, now)
		} else if !errors.Is(err, ErrGone) {
			failures = errors.Join(failures, err)
		}
	}
	return ended, failures
}

func awaitEnd(ctx context.Context, record Record) (Record, error) {
	// Counted and not timed, since this process may itself be suspended.
	for waited := time.Duration(0); ; waited += followInterval {
		now, err := record.Reread()
		// Its files are in use until it lets go of the lock.
		if err != nil || !now.IsLive() && !store.IsHeld(record.lockFile()) {
			return now, err
		}
		if waited > stopTime || waited > responseTime && os.Remove(record.stopFile()) == nil {
			return now, fmt.Errorf("process %d, which serves %s in sandbox %q, does not respond; "+
				"resume it if it is suspended, or end it, which loses no work, and run this again",
				record.PID, record.Name(), record.Branch)
		}
		if err := deadline.Sleep(ctx, followInterval); err != nil {
			return now, err
		}
	}
}
