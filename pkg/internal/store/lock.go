package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// patience is how a wait for a lock goes on. Tests shorten it.
type patience struct {
	notice    time.Duration // before the wait is reported
	heartbeat time.Duration // between the holder's signs of life
	stalled   time.Duration // with no sign of life, before the wait fails
	total     time.Duration
}

var lockPatience = patience{notice: 2 * time.Second, heartbeat: 2 * time.Second, stalled: 20 * time.Second, total: time.Hour}

// ErrStillLocked means that the wait for a lock has been given up.
var ErrStillLocked = errors.New("gave up waiting")

// Caller is the command that takes locks.
type Caller struct {
	// Command names it to the commands that wait for it.
	Command string
	// Waiting, if set, is called once for each wait that lasts, with the lock's holder.
	Waiting func(holder string)
}

type callerKey struct{}

// WithCaller returns a context in which locks are taken on behalf of caller.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// Lock waits for an exclusive lock. The system releases it if the process dies.
// The wait fails when the holder stops showing signs of life, or after an hour.
func Lock(ctx context.Context, file string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return nil, err
	}
	caller, _ := ctx.Value(callerKey{}).(Caller)
	var waited, silent time.Duration
	var lastSeen holder
	for {
		unlock, err := lockWithin(ctx, file, lockPatience.notice)
		if unlock != nil || err != nil {
			return unlock, err
		}
		// Counted and not timed, since this process may itself have been suspended.
		waited, silent = waited+lockPatience.notice, silent+lockPatience.notice
		now := readHolder(file)
		if now != lastSeen || now.name == "" {
			lastSeen, silent = now, 0
		}
		switch {
		case silent >= lockPatience.stalled:
			return nil, fmt.Errorf("%w: %s holds a lock that this command needs, and has done nothing for %v; "+
				"resume it if it is suspended, or end it, which loses no work, and run this again", ErrStillLocked, now, lockPatience.stalled)
		case waited >= lockPatience.total:
			return nil, fmt.Errorf("%w: %s has held %s for %v; let it finish or end it, and run this again", ErrStillLocked, now, file, lockPatience.total)
		case waited == lockPatience.notice && caller.Waiting != nil:
			caller.Waiting(now.String())
		}
	}
}

// lockWithin returns no unlock and no error if the time runs out.
func lockWithin(ctx context.Context, file string, limit time.Duration) (unlock func(), err error) {
	wait, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	lock := flock.New(file)
	if _, err := lock.TryLockContext(wait, 5*time.Millisecond); err == nil {
		return hold(ctx, lock), nil
	} else if ctx.Err() != nil || !errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("lock %s: %w", file, err)
	}
	return nil, nil
}

// TryLock is Lock without the wait. unlock is nil if another process holds the lock.
func TryLock(file string) (unlock func(), err error) {
	lock := flock.New(file)
	if locked, err := lock.TryLock(); !locked {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}

// IsLocked reports whether anyone holds the lock just now.
func IsLocked(file string) bool {
	unlock, err := TryLock(file)
	if unlock != nil {
		unlock()
	}
	return unlock == nil && err == nil
}

// Hold takes a lock that others only look at, with IsHeld.
func Hold(file string) (unlock func(), err error) {
	lock := flock.New(file)
	return func() { _ = lock.Unlock() }, lock.Lock()
}

// IsHeld is IsLocked for a lock that many may look at. Those who look do not see each other, and make no file.
func IsHeld(file string) bool {
	lock := flock.New(file, flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	if free {
		_ = lock.Unlock()
	}
	return !free && err == nil
}

// holder is what the file beside a lock says. On Windows the lock's own file cannot be read while it is held.
type holder struct {
	name      string // empty if the holder left none, as the first release did
	heartbeat time.Time
}

func (h holder) String() string {
	if h.name == "" {
		return "another command"
	}
	return "another command (" + h.name + ")"
}

func holderFile(lock string) string { return lock + ".holder" }

func readHolder(lock string) holder {
	name, _ := os.ReadFile(holderFile(lock))
	info, err := os.Stat(holderFile(lock))
	if err != nil {
		return holder{}
	}
	return holder{name: string(name), heartbeat: info.ModTime()}
}

// hold names this process beside the lock, and touches that file until unlock.
// Failing at either must not fail the command: others then only know less.
func hold(ctx context.Context, lock *flock.Flock) (unlock func()) {
	name, file := fmt.Sprint("process ", os.Getpid()), holderFile(lock.Path())
	if caller, known := ctx.Value(callerKey{}).(Caller); known {
		name += ", `" + caller.Command + "`"
	}
	_ = os.WriteFile(file, []byte(name), 0o644)
	released := make(chan struct{})
	ticker := time.NewTicker(lockPatience.heartbeat)
	go func() {
		defer ticker.Stop()
		for {
			select {
			case <-released:
				return
			case now := <-ticker.C:
				_ = os.Chtimes(file, now, now)
			}
		}
	}()
	return sync.OnceFunc(func() {
		close(released)
		_ = os.Remove(file)
		_ = lock.Unlock()
	})
}
