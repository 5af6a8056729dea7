package activity

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// Watcher tells cheaply that a sandbox's records have changed.
type Watcher struct {
	dir    string
	stamps store.Stamps
	last   Record // to begin
	live   []Record
	open   []string // the folders of those, and of records that are not written yet
}

// Watch returns a watcher of a sandbox's records.
func (s Store) Watch(sandboxID string) *Watcher {
	return &Watcher{dir: filepath.Join(s.dir, sandboxID)}
}

// Changed reports whether an agent or a shell has come or gone, or an agent's record has changed, since the last call.
func (w *Watcher) Changed() bool {
	hasDied := func(r Record) bool { return !store.IsHeld(r.lockFile()) }
	if !w.stamps.Changed(append(w.open, w.dir)...) && !slices.ContainsFunc(w.live, hasDied) {
		return false
	}
	w.last, w.live, w.open = Record{}, nil, nil
	entries, _ := os.ReadDir(w.dir)
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		dir := filepath.Join(w.dir, entry.Name())
		record, err := (Record{dir: dir}).Reread()
		if err != nil || record.IsLive() {
			w.open = append(w.open, dir)
		}
		if w.last = record; err == nil && record.IsLive() {
			w.live = append(w.live, record)
		}
	}
	return true
}

// Newest returns the id of the last agent to begin of those that were live at the last change, or "".
func (w *Watcher) Newest() string {
	if len(w.live) == 0 {
		return ""
	}
	return w.live[len(w.live)-1].ID
}

// IsResumable reports whether the last agent to begin was a run that can go on, and has ended.
func (w *Watcher) IsResumable() bool { return w.last.Resumable && !w.last.IsLive() }
