package state

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// Store reads and changes the records of one repository. It asks no engine.
type Store struct {
	Repo   *git.Repo // the main checkout
	Events event.Reporter
	// Locate tells what is known elsewhere about a sandbox whose record cannot be read.
	Locate func(id string) (Location, bool)
}

// Location is where a sandbox was last started.
type Location struct {
	EngineHost   string
	EngineID     string
	GitCommonDir string
}

// ErrGone means that the sandbox has been cleaned, or that its record can no longer be read.
var ErrGone = errors.New("the sandbox has no usable record")

// In returns the store of another repository.
func (s *Store) In(repo *git.Repo) *Store {
	return &Store{Repo: repo, Events: s.Events, Locate: s.Locate}
}

// place tells a record where its repository is.
func (s *Store) place(record Record) Record {
	record.root, record.commonDir = s.Repo.Root, s.Repo.CommonDir
	return record
}

func (s *Store) file(id string) string { return recordFile(s.Repo.CommonDir, id) }

// Stored returns the records as they are stored, with no rename followed. It uses only the repository's paths.
func (s *Store) Stored(ctx context.Context) []Record {
	entries, _ := os.ReadDir(filepath.Join(s.Repo.CommonDir, "sandbox"))
	var records []Record
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		if record, found := s.read(ctx, entry.Name()); found && !record.belongsToOriginal() {
			records = append(records, record)
		}
	}
	// A guess must not take the name of a sandbox whose record is whole.
	for i, guessed := range records {
		hasName := func(other Record) bool { return other.Problem == nil && other.Branch == guessed.Branch }
		if guessed.Problem != nil && slices.ContainsFunc(records, hasName) {
			records[i].Branch = guessed.ID
		}
	}
	return records
}

func (s *Store) read(ctx context.Context, id string) (_ Record, found bool) {
	record, found, err := store.Read[Record](s.file(id))
	switch {
	case record.isWhole(id):
		return s.place(record), true
	case found || err != nil:
		return s.guess(ctx, id, s.unusable(id, err)), true
	case HasFiles(s.Repo.CommonDir, id):
		return s.guess(ctx, id, s.Missing(id)), true
	}
	return Record{}, false
}

// HasFiles reports whether a state folder is that of a sandbox, whatever has become of its record.
func HasFiles(commonDir, id string) bool {
	for _, file := range []string{recordFile(commonDir, id), composeFile(commonDir, id)} {
		if _, err := os.Stat(file); !errors.Is(err, fs.ErrNotExist) {
			return true
		}
	}
	return gitsync.HasBegun(Dir(commonDir, id))
}

// belongsToOriginal reports whether the record only came along when the repository was copied.
func (r Record) belongsToOriginal() bool {
	if r.GitCommonDir == r.commonDir || r.GitCommonDir == "" {
		return false
	}
	original, err := os.Stat(Dir(r.GitCommonDir, r.ID))
	here, _ := os.Stat(r.Dir())
	return err == nil && HasFiles(r.GitCommonDir, r.ID) && !os.SameFile(original, here)
}

// All returns the records, sorted, under their branches' present names. One that cannot be read has a Problem.
func (s *Store) All(ctx context.Context) ([]Record, error) {
	return s.withRenames(ctx, s.Stored(ctx))
}

// Find returns the record of branch, which may have a Problem, and changes nothing.
// If there is none, it returns the record that a new sandbox would begin with.
func (s *Store) Find(ctx context.Context, branch string) (_ Record, found bool, _ error) {
	records := s.Stored(ctx)
	named := func(record Record) bool { return record.Branch == branch }
	// The usual case needs no git: the worktree is on the branch, so nothing was renamed.
	if at := slices.IndexFunc(records, named); at >= 0 && s.Repo.QuickHeads()[records[at].Worktree()] == branch {
		return records[at], true, nil
	}
	records, err := s.withRenames(ctx, records)
	if err != nil {
		return Record{}, false, err
	}
	if at := slices.IndexFunc(records, named); at >= 0 {
		return records[at], true, nil
	}
	for _, record := range records {
		if record.Problem != nil && record.Branch == record.ID && record.ID == names.ID(s.Repo.Root, branch) {
			record.Branch = branch
			return record, true, nil
		}
	}
	return s.newRecord(ctx, branch, records), false, nil
}

// Exists reports whether branch has a sandbox, even a half-removed one.
func (s *Store) Exists(ctx context.Context, branch string) bool {
	_, found, _ := s.Find(ctx, branch)
	return found
}

func (s *Store) newRecord(ctx context.Context, branch string, others []Record) Record {
	dir, folder := chooseFolder(ctx, s.Repo, branch, others)
	id := names.ID(s.Repo.Root, folder)
	record := s.place(Record{Identity: Identity{
		ID:      id,
		Branch:  branch,
		Project: names.Project(s.Repo.Root, id),
		Choices: &definition.Choices{},
		NamedAt: time.Now().Unix(),
	}})
	if folder != branch {
		record.FolderName = folder
	}
	record.placeIn(dir)
	record.SetEmpty(true)
	return record
}

// Create stores the record of a new sandbox. The caller holds the sandbox's lock.
func (s *Store) Create(ctx context.Context, record Record) error {
	_, err := s.write(ctx, record.ID, func(Record) (Record, error) { return record, nil })
	return err
}

// Update changes a record as it is stored now, and returns the result. It fails with ErrGone
// once the sandbox is cleaned, so that a command that has run for a while revives nothing.
func (s *Store) Update(ctx context.Context, id string, change func(*Record)) (Record, error) {
	// Taking the lock would make the folder again.
	if _, err := os.Stat(s.file(id)); errors.Is(err, fs.ErrNotExist) {
		return Record{}, ErrGone
	}
	return s.write(ctx, id, func(stored Record) (Record, error) {
		if !stored.isWhole(id) {
			return Record{}, ErrGone
		}
		change(&stored)
		return stored, nil
	})
}

// Repair puts rebuilt in the place of a missing or damaged record, and keeps the damaged file.
// If another command was quicker, it returns that command's record.
func (s *Store) Repair(ctx context.Context, rebuilt Record) (_ Record, repaired bool, _ error) {
	record, err := s.write(ctx, rebuilt.ID, func(stored Record) (Record, error) {
		if stored.isWhole(rebuilt.ID) {
			return stored, nil
		}
		if _, err := store.SetAside(s.file(rebuilt.ID)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return Record{}, err
		}
		repaired = true
		return rebuilt, nil
	})
	return record, repaired, err
}

// write is the only writer of state.json. Its lock is a short one of its own,
// since a start holds the sandbox's lock while it records.
func (s *Store) write(ctx context.Context, id string, next func(stored Record) (Record, error)) (Record, error) {
	file := s.file(id)
	unlock, err := store.Lock(ctx, file+".lock")
	if err != nil {
		return Record{}, err
	}
	defer unlock()
	stored, _, _ := store.Read[Record](file) // one that cannot be read is not whole
	record, err := next(s.place(stored))
	if err != nil {
		return Record{}, err
	}
	return record, store.Write(file, record)
}

// Delete removes a sandbox's state folder. The record goes last, so that a clean that was cut short can run again.
func (s *Store) Delete(id string) error {
	dir := Dir(s.Repo.CommonDir, id)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		file := filepath.Join(dir, entry.Name())
		if file == s.file(id) {
			continue
		}
		if err := os.RemoveAll(file); err != nil {
			return err
		}
	}
	return os.RemoveAll(dir)
}
