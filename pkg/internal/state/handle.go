package state

import (
	"context"
	"errors"
	"slices"
	"sync"
)

// Handle is one command's view of one record. It hands out copies, so the only way to
// change the record is Update. It is safe for concurrent use.
type Handle struct {
	store *Store // nil if changes stay in memory

	mu     sync.Mutex
	record Record
}

// Handle returns a handle that begins with record.
func (s *Store) Handle(record Record) *Handle { return &Handle{store: s, record: record} }

// Unstored returns a handle whose changes are never stored.
func Unstored(record Record) *Handle { return &Handle{record: record} }

// Record returns the record as of the last Update or FollowRename.
func (h *Handle) Record() Record {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.record
}

// Update changes the record as it is stored now, and takes up what other commands have changed.
// If it is no longer stored, only the handle changes: the next command repairs or refuses the sandbox.
func (h *Handle) Update(ctx context.Context, change func(*Record)) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.store != nil {
		stored, err := h.store.Update(ctx, h.record.ID, change)
		if err != nil && !errors.Is(err, ErrGone) {
			return err
		}
		// The stored record must not undo a rename that has been found and not yet recorded.
		if err == nil && h.record.renamedFrom == "" {
			h.record = stored
			return nil
		}
	}
	change(&h.record)
	return nil
}

// FollowRename returns the branch's present name, for a command that has been running since before a rename.
func (h *Handle) FollowRename(ctx context.Context) (branch string, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.store == nil {
		return h.record.Branch, nil
	}
	records, err := h.store.All(ctx)
	at := slices.IndexFunc(records, func(record Record) bool { return record.ID == h.record.ID })
	if err != nil || at < 0 || records[at].Problem != nil {
		return h.record.Branch, err
	}
	h.record, err = h.store.RecordRename(ctx, records[at])
	return h.record.Branch, err
}
