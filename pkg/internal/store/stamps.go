package store

import (
	"os"
	"time"
)

// coarsestTime is the longest step of a file system's clock.
const coarsestTime = 2 * time.Second

// Stamps tells cheaply that files have changed. A folder changes whenever Write or git replaces a file in it.
type Stamps struct{ seen map[string]stamp }

type stamp struct {
	modified time.Time
	// recheck is when to report the path once more, since a second change within one step of the clock would not show.
	recheck time.Time
}

// Changed reports whether any of paths may have changed since the last call for it. A new path has.
func (s *Stamps) Changed(paths ...string) (changed bool) {
	if s.seen == nil {
		s.seen = map[string]stamp{}
	}
	for _, path := range paths {
		var now stamp
		if info, err := os.Stat(path); err == nil {
			now.modified = info.ModTime()
		}
		last, isKnown := s.seen[path]
		if isKnown && now.modified.Equal(last.modified) && (last.recheck.IsZero() || time.Now().Before(last.recheck)) {
			continue
		}
		if time.Since(now.modified).Abs() < coarsestTime {
			now.recheck = time.Now().Add(coarsestTime)
		}
		s.seen[path], changed = now, true
	}
	return changed
}
