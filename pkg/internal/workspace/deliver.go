package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/worktree"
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
	if sandbox.Mode == config.Mount && syncer.GitFileLine(ctx) != names.GitCoverLine {
		if lost := l.checkCover(ctx); lost != nil {
			return lost
		}
	}
	if errors.Is(err, gitsync.ErrNotSent) && sandbox.Mode == config.Mount && !syncer.Archive.IsPinned(ctx) {
		return fmt.Errorf("sandbox %q borrowed its history from an earlier clone at this path; bring that back to get its unsynced commits. "+
			"Or else, to begin from this clone with the services' data, run `docker sandbox stop %s` and `docker volume rm %s`, and start again: %w",
			sandbox.Branch, text.Quote(sandbox.Branch), sandbox.RepositoryMount(sandbox.Mode).Source, err)
	}
	if err := l.warnIfSyncStopped(l.report(ctx, result, err)); err != nil {
		return err
	}
	if err := l.recordZoneSupport(ctx, syncer); err != nil {
		return err
	}
	if newCheckout != "" && result.HostChanged && sandbox.Mode == config.Mount {
		// The sandbox's commits came after the new checkout, and their files went with the old one.
		if err := syncer.Worktree.CatchUp(ctx, newCheckout); err != nil {
			return err
		}
	}
	due := l.Record().NewIncludes
	if l.Record().IncludesDue {
		due = l.Record().Included
	} else if len(due) == 0 {
		return nil
	}
	if sandbox.Mode == config.Copy && len(due) > 0 {
		if err := l.sendIncluded(ctx, containerID, due); err != nil {
			return err
		}
	}
	return l.sandbox.Update(ctx, func(record *state.Record) { record.IncludesDue, record.NewIncludes = false, nil })
}

// warnIfSyncStopped lets a start go on, since the user needs the sandbox in order to resolve the conflict.
func (l *Link) warnIfSyncStopped(err error) error {
	if IsSyncStop(err) {
		l.events.Warn("%v", err)
		return nil
	}
	return err
}

// sendIncluded puts files of .worktreeinclude in a copy-mode workspace, with their addresses rewritten.
func (l *Link) sendIncluded(ctx context.Context, containerID string, included []string) error {
	e, err := l.connect(ctx)
	if err != nil {
		return err
	}
	sandbox, root := l.Record(), l.linker.Host.Repo.Root
	user, settings := sandbox.User, worktree.ReadSettings(os.DirFS(root), included)
	var folders, files []engine.File
	seen := map[string]bool{names.CodeDir: true}
	for _, name := range included {
		source, target := filepath.Join(root, name), path.Join(names.CodeDir, name)
		info, err := os.Stat(source)
		if err != nil {
			continue // it has gone since it was listed
		}
		file := engine.File{
			Path: target, Mode: int64(info.Mode().Perm()), Size: info.Size(), User: user,
			Open: func() (io.ReadCloser, error) { return os.Open(source) },
		}
		if content, isText := settings[name]; isText && !sandbox.IsOfFirstRelease() {
			file = engine.TextFile(target, file.Mode, sandbox.Addresses.RewriteFile(content), user)
		}
		files = append(files, file)
		// The engine would make missing folders as root.
		for dir := path.Dir(target); !seen[dir]; dir = path.Dir(dir) {
			seen[dir] = true
			folders = append(folders, engine.File{Path: dir, Mode: 0o755, User: user})
		}
	}
	return e.CopyIn(ctx, containerID, append(folders, files...))
}
