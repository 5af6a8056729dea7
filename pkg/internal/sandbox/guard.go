package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// trusted is the main checkout's definition before a sandbox was synced into it.
// While this record exists, any other definition needs the user's approval.
type trusted struct {
	Branch  string            `json:"branch"`
	Head    git.ID            `json:"head"`
	Digests map[string]string `json:"digests"`
	Syncing bool              `json:"syncing"`
}

func (m *Manager) trustFile() string {
	return filepath.Join(m.Repo.CommonDir, "sandbox", "trusted.json")
}

// readTrust takes a damaged record to mean that every file of the definition needs approval.
func (m *Manager) readTrust() (record trusted, found bool, err error) {
	record, found, err = store.Read[trusted](m.trustFile())
	if errors.Is(err, store.ErrDamaged) {
		return trusted{Branch: m.Repo.QuickHeads()[m.Repo.Root]}, true, nil
	}
	return record, found, err
}

func (t trusted) changes(now definition.Files) []string {
	digests := now.Digests()
	paths := slices.Concat(slices.Collect(maps.Keys(digests)), slices.Collect(maps.Keys(t.Digests)))
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(paths))), func(path string) bool { return digests[path] == t.Digests[path] })
}

// guardDefinition runs a sync that may write to the main checkout. The record
// comes first, so that a kill cannot leave a change unnoticed.
func (s *Sandbox) guardDefinition(ctx context.Context, sync func() error) error {
	if s.Worktree() != s.Repo.Root {
		return sync()
	}
	record, found, err := s.readTrust()
	if err != nil {
		return err
	}
	if !found {
		record = trusted{Branch: s.Branch, Digests: definition.ReadFiles(s.Repo.Root, "").Digests()}
		if record.Head, err = s.Repo.Resolve(ctx, "HEAD"); err != nil {
			return err
		}
	}
	record.Syncing = true
	if err := store.Write(s.trustFile(), record); err != nil {
		return err
	}
	syncErr := sync()
	record.Syncing = false
	if err := store.Write(s.trustFile(), record); err != nil {
		return errors.Join(syncErr, err)
	}
	if err := s.checkTrust(); err != nil {
		s.Events.Warn("%v", err)
	}
	return syncErr
}

func (m *Manager) checkTrust() error {
	record, found, err := m.readTrust()
	if !found {
		return err
	}
	if paths := record.changes(definition.ReadFiles(m.Repo.Root, "")); len(paths) > 0 {
		return fmt.Errorf("a sandbox's work has changed the main checkout's definition, in %s; undo that, or see and approve it with `docker sandbox start -d --branch-definition %s`",
			text.List(m.relative(paths)), text.Quote(record.Branch))
	}
	if record.Syncing {
		return nil
	}
	return m.trustAsItIs()
}

// approveSyncedDefinition shows what sync has changed in the main checkout's definition, and trusts it.
func (m *Manager) approveSyncedDefinition(ctx context.Context) error {
	record, found, err := m.readTrust()
	if !found {
		return err
	}
	now := definition.ReadFiles(m.Repo.Root, "")
	for _, path := range record.changes(now) {
		before := ""
		if record.Head != "" {
			before, _ = m.Repo.Store(ctx, "cat-file", "blob", string(record.Head)+":"+m.relative([]string{path})[0]).Output()
		}
		m.showDifference(path, []byte(before), now[path])
	}
	return m.trustAsItIs()
}

func (m *Manager) trustAsItIs() error {
	if err := os.Remove(m.trustFile()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
