package activity

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/deadline"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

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
