package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// DeliverCode is the sync of a start: it makes the private repository if need be, and
// brings the branch and the included files to the workspace's container.
// newCheckout is the commit that this start has checked out on the host, or "".
func (l *Link) DeliverCode(ctx context.Context, containerID string, newCheckout git.ID) error {
	syncer, err := l.SyncerIn(ctx, containerID)
	if err != nil {
		return err
	}
	done := l.events.Step("Syncing the code")
	result, err := syncer.Start(ctx)
	done()
	sandbox := l.Record()
	if errors.Is(err, gitsync.ErrNotSent) && sandbox.Mode == config.Mount && !syncer.Archive.IsPinned(ctx) {
		return fmt.Errorf("sandbox %q borrowed its history from an earlier clone at this path; bring that back to get its unsynced commits. "+
			"Or else, to begin from this clone with the services' data, run `docker sandbox stop %s` and `docker volume rm %s`, and start again: %w",
			sandbox.Branch, text.Quote(sandbox.Branch), sandbox.RepositoryMount(sandbox.Mode).Source, err)
	}
	if err := l.warnIfSyncStopped(l.report(ctx, result, err)); err != nil {
		return err
	}
	if newCheckout != "" && result.HostChanged && sandbox.Mode == config.Mount {
		// The sandbox's commits came after the new checkout, and their files went with the old one.
		if err := syncer.Worktree.CatchUp(ctx, newCheckout); err != nil {
			return err
		}
	}
	if !l.Record().IncludesDue {
		return nil
	}
	if sandbox.Mode == config.Copy {
		if err := l.sendIncluded(ctx, containerID); err != nil {
			return err
		}
	}
	return l.sandbox.Update(ctx, func(record *state.Record) { record.IncludesDue = false })
}

// warnIfSyncStopped lets a start go on, since the user needs the sandbox in order to resolve the conflict.
func (l *Link) warnIfSyncStopped(err error) error {
	if IsSyncStop(err) {
		l.events.Warn("%v", err)
		return nil
	}
	return err
}

// sendIncluded puts the files of .worktreeinclude in a copy-mode workspace.
func (l *Link) sendIncluded(ctx context.Context, containerID string) error {
	included, err := l.linker.Host.Included(ctx)
	if err != nil || len(included) == 0 {
		return err
	}
	e, err := l.connect(ctx)
	if err != nil {
		return err
	}
	user := l.Record().User
	var folders, files []engine.File
	seen := map[string]bool{names.CodeDir: true}
	for _, file := range included {
		target := path.Join(names.CodeDir, file.Name)
		files = append(files, engine.File{
			Path: target, Mode: int64(file.Info.Mode().Perm()), Size: file.Info.Size(), User: user,
			Open: func() (io.ReadCloser, error) { return os.Open(file.Path) },
		})
		// The engine would make missing folders as root.
		for dir := path.Dir(target); !seen[dir]; dir = path.Dir(dir) {
			seen[dir] = true
			folders = append(folders, engine.File{Path: dir, Mode: 0o755, User: user})
		}
	}
	return e.CopyIn(ctx, containerID, append(folders, files...))
}
