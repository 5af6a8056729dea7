package gitsync

import (
	"context"
	"os"
	"time"
)

// dropAbandoned removes the locks that a killed agent's git has left. Their age
// would tell nothing, since git holds one for as long as an editor is open.
func (s *sandboxSide) dropAbandoned(ctx context.Context, locks []string) error {
	if s.GitIsIdle == nil {
		return nil
	}
	for _, lock := range locks {
		if _, err := s.session.ask(ctx, "mark", lock); err != nil || !s.GitIsIdle(ctx) {
			return err
		}
		if _, err := s.session.ask(ctx, "drop", lock); err != nil {
			return err
		}
	}
	return nil
}

// removeIfAbandoned deletes a ref's lock that a killed git left. A live git
// holds one for milliseconds.
func removeIfAbandoned(lock string) {
	for range 20 {
		info, err := os.Lstat(lock)
		if err != nil {
			return
		}
		if time.Since(info.ModTime()) > time.Second {
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	_ = os.Remove(lock)
}
