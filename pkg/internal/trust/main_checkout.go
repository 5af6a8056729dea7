package trust

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

const trustedFile = "trusted.json"

// trusted is the main checkout's definition before a sandbox was synced into it.
// While this record exists, any other definition needs the user's approval.
type trusted struct {
	Branch  string            `json:"branch"`
	Head    git.ID            `json:"head"`
	Digests map[string]string `json:"digests"`
	Syncing bool              `json:"syncing"`
}

// changes returns the files whose digests are not the trusted ones.
func (t trusted) changes(digests map[string]string) []string {
	paths := slices.Concat(slices.Collect(maps.Keys(digests)), slices.Collect(maps.Keys(t.Digests)))
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return digests[path] == t.Digests[path] })
}

// readTrusted takes a damaged record to mean that every file of the definition needs approval.
func (l *Ledger) readTrusted() (record trusted, found bool, err error) {
	record, found, err = store.Read[trusted](l.file(trustedFile))
	if errors.Is(err, store.ErrDamaged) {
		return trusted{Branch: l.Repo.QuickHeads()[l.Repo.Root]}, true, nil
	}
	return record, found, err
}

// GuardSync runs a sync that may write to the main checkout. The record
// comes first, so that a kill cannot leave a change unnoticed.
func (l *Ledger) GuardSync(ctx context.Context, sandbox state.Record, sync func() error) error {
	if !sandbox.InMainCheckout() {
		return sync()
	}
	return l.guard(ctx, sandbox.Branch, sync, func() error {
		if err := l.checkMainCheckout(); err != nil {
			l.Events.For(sandbox.ID).Warn("%v", err)
		}
		return nil
	})
}

// GuardLanding is GuardSync for landing a branch in the main checkout. With approve, a change is shown and trusted.
func (l *Ledger) GuardLanding(ctx context.Context, branch string, approve bool, land func() error) error {
	return l.guard(ctx, branch, land, func() error {
		if approve {
			return l.ApproveSyncedDefinition(context.WithoutCancel(ctx))
		}
		if err := l.checkMainCheckout(); err != nil {
			l.Events.Warn("%v", err)
		}
		return nil
	})
}

// DefinitionFiles returns those that the main checkout's definition has or would have, from the checkout's top.
func (l *Ledger) DefinitionFiles() (files []string) {
	for path := range definition.ReadAllFiles(l.Repo.Root, "") {
		files = append(files, l.relative(path))
	}
	return files
}

func (l *Ledger) guard(ctx context.Context, branch string, write, afterwards func() error) error {
	record, found, err := l.readTrusted()
	if err != nil {
		return err
	}
	if !found {
		record = trusted{Branch: branch, Digests: definition.ReadAllFiles(l.Repo.Root, "").Digests()}
		if record.Head, err = l.Repo.Resolve(ctx, "HEAD"); err != nil {
			return err
		}
	}
	record.Syncing = true
	if err := store.Write(l.file(trustedFile), record); err != nil {
		return err
	}
	writeErr := write()
	record.Syncing = false
	if err := store.Write(l.file(trustedFile), record); err != nil {
		return errors.Join(writeErr, err)
	}
	return cmp.Or(writeErr, afterwards())
}

func (l *Ledger) checkMainCheckout() error {
	record, found, err := l.readTrusted()
	if !found {
		return err
	}
	if paths := record.changes(definition.ReadAllFiles(l.Repo.Root, "").Digests()); len(paths) > 0 {
		return fmt.Errorf("a sandbox's work has changed the main checkout's definition, in %s; "+
			"undo that, or see and approve it with `docker sandbox start -d --branch-definition %s`",
			l.list(paths), text.Quote(record.Branch))
	}
	if record.Syncing {
		return nil
	}
	return l.trustMainCheckout()
}

// ApproveSyncedDefinition shows what sync has changed in the main checkout's definition, and trusts it.
func (l *Ledger) ApproveSyncedDefinition(ctx context.Context) error {
	record, found, err := l.readTrusted()
	if !found {
		return err
	}
	now := definition.ReadAllFiles(l.Repo.Root, "")
	for _, path := range record.changes(now.Digests()) {
		before := ""
		if record.Head != "" {
			before, _ = l.Repo.Store(ctx, "cat-file", "blob", string(record.Head)+":"+l.relative(path)).Output()
		}
		l.Events.Say("%s", unifiedDiff(l.relative(path), []byte(before), now[path]))
	}
	return l.trustMainCheckout()
}

func (l *Ledger) trustMainCheckout() error {
	if err := os.Remove(l.file(trustedFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
