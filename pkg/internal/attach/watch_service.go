package attach

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// liveService is a watchedService on the sandbox's engine.
type liveService struct {
	link      *workspace.Link
	restarter Restarter
	engine    Engine
	root      *os.Root
	rule      definition.Watch
	config    types.ServiceConfig
}

func (l *liveService) send(ctx context.Context, container string, paths []string, files map[string]stamp) (sent []string, err error) {
	bound, copies, deletions := l.sort(paths, files)
	sent = bound
	// Deletions go first, as a folder may have taken a file's name.
	for paths := range slices.Chunk(deletions, 500) {
		args := []string{"rm", "-f", "--"}
		for _, name := range paths {
			args = append(args, l.rule.TargetOf(name))
		}
		if rmErr := l.engine.Exec(ctx, container, engine.Process{Args: args, User: "0"}); rmErr != nil {
			err = fmt.Errorf("delete files with rm: %w", rmErr)
			break
		}
		sent = append(sent, paths...)
	}
	copies, openErr := l.readable(copies)
	if len(copies) == 0 {
		return sent, errors.Join(err, openErr)
	}
	copyIn := l.engine.CopyIn
	if l.bindsWorktree() {
		copyIn = l.engine.Unpack
	}
	copyErr := copyIn(ctx, container, l.archived(copies, files))
	if copyErr == nil {
		sent = append(sent, copies...)
	}
	return sent, errors.Join(err, openErr, copyErr)
}

func (l *liveService) sendToStopped(ctx context.Context, container string, paths []string, files map[string]stamp) {
	_, copies, _ := l.sort(paths, files)
	if copies, _ = l.readable(copies); len(copies) > 0 && !l.bindsWorktree() {
		_ = l.engine.CopyIn(ctx, container, l.archived(copies, files)) // they are sent again once it runs
	}
}

// bindsWorktree means that the engine's own copy must not be used; see engine.CopyIn.
func (l *liveService) bindsWorktree() bool {
	record := l.link.Record()
	return slices.Contains(record.SubpathBinders, l.rule.Service) || project.BindsWorktree(l.config, record.Worktree())
}

// sort tells the paths that a bind has delivered already from those to copy and to delete.
func (l *liveService) sort(paths []string, files map[string]stamp) (bound, copies, deletions []string) {
	for _, name := range paths {
		_, exists := files[name]
		switch {
		case project.BindsAt(l.config, filepath.Join(l.root.Name(), name), l.rule.TargetOf(name)):
			bound = append(bound, name)
		case exists:
			copies = append(copies, name)
		default:
			deletions = append(deletions, name)
		}
	}
	return bound, copies, deletions
}

// readable leaves out the files that cannot be opened, since one would fail a whole archive.
func (l *liveService) readable(paths []string) (readable []string, err error) {
	for _, name := range paths {
		file, openErr := l.open(name)
		if openErr == nil {
			_ = file.Close()
			readable = append(readable, name)
		} else if !errors.Is(openErr, fs.ErrNotExist) { // the next scan sees that as a deletion
			err = openErr
		}
	}
	return readable, err
}

// open does not wait on a named pipe that has taken the file's place since the scan.
func (l *liveService) open(name string) (io.ReadCloser, error) {
	return l.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func (l *liveService) archived(paths []string, files map[string]stamp) (archived []engine.File) {
	for _, name := range paths {
		archived = append(archived, engine.File{
			Path: l.rule.TargetOf(name), Mode: int64(files[name].mode), Size: files[name].size,
			Open: func() (io.ReadCloser, error) { return l.open(name) },
		})
	}
	return archived
}

func (l *liveService) exec(ctx context.Context, container string) error {
	if err := l.engine.Exec(ctx, container, engine.Process{Args: l.rule.Command}); err != nil {
		return fmt.Errorf("run %q: %w", strings.Join(l.rule.Command, " "), err)
	}
	return nil
}

func (l *liveService) restart(ctx context.Context) error {
	return l.restarter.Restart(ctx, l.link.Record(), io.Discard, []string{l.rule.Service}, l.rule.Action == types.WatchActionRebuild)
}
