package activity

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// keptRecords is how many ended runs and agents of a sandbox keep their record and journal.
const keptRecords = 5

// Store is the records of one repository. They lie beside the sandboxes' state
// folders, since an issue of a batch has a record before its sandbox, and after it.
type Store struct{ dir string }

// In returns the store of the repository with the given git common dir.
func In(commonDir string) Store { return Store{dir: filepath.Join(commonDir, "sandbox", "activity")} }

// Of returns a sandbox's records, oldest first. One that cannot be read is left out.
func (s Store) Of(sandboxID string) (records []Record) {
	entries, _ := os.ReadDir(filepath.Join(s.dir, sandboxID))
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		if record, err := (Record{dir: filepath.Join(s.dir, sandboxID, entry.Name())}).Reread(); err == nil {
			records = append(records, record)
		}
	}
	return records
}

// Find returns the stored record of which another process has sent a copy.
func (s Store) Find(sent Record) (Record, error) {
	return Record{dir: filepath.Join(s.dir, sent.Sandbox, sent.ID)}.Reread()
}

// OfExisting is Of for a sandbox that exists. It leaves out the work in an earlier one of that name.
func (s Store) OfExisting(sandboxID string) []Record {
	return slices.DeleteFunc(s.Of(sandboxID), func(r Record) bool { return !r.IsLive() && r.Ending.SandboxRemoved })
}

// Sandboxes returns the ids that have records.
func (s Store) Sandboxes() (ids []string) {
	entries, _ := os.ReadDir(s.dir)
	for _, entry := range entries {
		ids = append(ids, entry.Name())
	}
	return ids
}

// Forget removes a sandbox's records, except those of processes that still work.
func (s Store) Forget(sandboxID string) {
	s.trim(sandboxID, 0)
	s.Shells(sandboxID) // which removes the marks of those that were killed
	_ = os.Remove(filepath.Join(s.dir, sandboxID, visitedFile))
	_ = os.Remove(filepath.Join(s.dir, sandboxID))
}

// trim removes all but the newest ended records. What stays behind is only litter.
func (s Store) trim(sandboxID string, keep int) {
	entries, _ := os.ReadDir(filepath.Join(s.dir, sandboxID))
	for _, entry := range slices.Backward(entries) {
		record := Record{dir: filepath.Join(s.dir, sandboxID, entry.Name())}
		if !entry.IsDir() || store.IsHeld(record.lockFile()) {
			continue
		}
		if keep--; keep < 0 {
			record.removeSocket()
			_ = os.RemoveAll(record.dir)
		}
	}
}

const shellPrefix = "shell."

// MarkShell notes that a shell or another command of the user's runs in a service, until release is called.
// Failing at that must not fail the command: others then only know less.
func (s Store) MarkShell(sandboxID, service string) (release func()) {
	file := filepath.Join(s.dir, sandboxID, shellPrefix+rand.Text()+"."+service)
	_ = os.MkdirAll(filepath.Dir(file), 0o700)
	unlock, _ := store.TryLock(file)
	_ = os.WriteFile(filepath.Join(s.dir, sandboxID, visitedFile), nil, 0o600)
	return func() {
		if unlock != nil {
			unlock()
		}
		_ = os.Remove(file)
	}
}

// visitedFile stays after a shell's end.
const visitedFile = "visited"

// HasHadShell reports whether MarkShell has been called for a sandbox since it was made.
func (s Store) HasHadShell(sandboxID string) bool {
	_, err := os.Stat(filepath.Join(s.dir, sandboxID, visitedFile))
	return err == nil
}

// Shells returns the service of each shell that is open in a sandbox.
func (s Store) Shells(sandboxID string) (services []string) {
	entries, _ := os.ReadDir(filepath.Join(s.dir, sandboxID))
	for _, entry := range entries {
		rest, isShell := strings.CutPrefix(entry.Name(), shellPrefix)
		if !isShell {
			continue
		}
		if file := filepath.Join(s.dir, sandboxID, entry.Name()); !store.IsHeld(file) {
			_ = os.Remove(file)
			continue
		}
		_, service, _ := strings.Cut(rest, ".")
		services = append(services, service)
	}
	return services
}

// Abandoned returns those of a sandbox's containers whose agent no process serves any more.
func (s Store) Abandoned(sandboxID string, containers []engine.Container) []engine.Container {
	return slices.DeleteFunc(slices.Clone(containers), func(c engine.Container) bool {
		record := Record{dir: filepath.Join(s.dir, sandboxID, filepath.Base(c.Activity))}
		return c.Activity == "" || store.IsHeld(record.lockFile())
	})
}
