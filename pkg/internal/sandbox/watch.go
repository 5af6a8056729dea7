package sandbox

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
	"time"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// watching runs work with develop.watch in force. With hold set, problems wait
// for the end, and are shown only if they have lasted until then.
func (s *Sandbox) watching(ctx context.Context, hold bool, work func() error) error {
	if len(s.Watches) == 0 {
		return work()
	}
	ctx, stop := context.WithCancel(ctx)
	stopped := make(chan []error)
	go func() {
		stopped <- s.watch(ctx, func(err error) {
			if !hold {
				s.Events.Warn("%v", err)
			}
		})
	}()
	err := work()
	stop()
	if lasting := <-stopped; hold {
		for _, problem := range lasting {
			s.Events.Warn("%v", problem)
		}
	}
	return err
}

// watcher is one rule in force.
type watcher struct {
	scanner  *watchScanner
	delivery *delivery
	problem  error // as of the last poll that ran to its end
}

// watch applies develop.watch until ctx ends, and returns the problems that remain. Compose's own
// watcher would follow the links that a sandbox makes, and restart services with no check of their paths.
func (s *Sandbox) watch(ctx context.Context, report func(error)) (lasting []error) {
	watchers, release, err := s.newWatchers(ctx)
	defer release()
	if err != nil && ctx.Err() == nil {
		report(err)
		lasting = append(lasting, err)
	}
	for len(watchers) > 0 && ctx.Err() == nil {
		s.pollWatchers(ctx, watchers, report)
		select {
		case <-ctx.Done():
		case <-time.After(followInterval):
		}
	}
	for _, w := range watchers {
		if w.problem != nil {
			lasting = append(lasting, w.problem)
		}
	}
	return lasting
}

func (s *Sandbox) pollWatchers(ctx context.Context, watchers []*watcher, report func(error)) {
	var containers []engine.Container
	var listed time.Time
	for _, w := range watchers {
		// The list is out of date once a rule has taken its time, as a restart does.
		if time.Since(listed) > followInterval/4 {
			var err error
			if _, containers, err = s.containers(ctx); err != nil {
				return // a later scan finds the same edits
			}
			listed = time.Now()
		}
		news := w.delivery.poll(ctx, w.scanner.scan(), containers)
		if ctx.Err() != nil {
			return
		}
		w.problem = s.explainWatchProblem(w.delivery.rule.Service, w.delivery.problem)
		if news != nil {
			report(w.problem)
		}
	}
}

func (s *Sandbox) explainWatchProblem(service string, problem error) error {
	if problem == nil {
		return nil
	}
	if errors.Is(problem, errServiceDown) {
		problem = fmt.Errorf("%w; start it with `docker sandbox restart %s %s`", problem, text.Quote(s.Branch), service)
	}
	return fmt.Errorf("develop.watch could not update %s: %w", service, problem)
}

// newWatchers returns those of the rules that can be applied, even beside an error.
func (s *Sandbox) newWatchers(ctx context.Context) (watchers []*watcher, release func(), err error) {
	e, connectErr := s.Connect(ctx)
	saved, loadErr := project.LoadSaved(ctx, s.composeFile())
	if err := errors.Join(connectErr, loadErr); err != nil {
		return nil, func() {}, fmt.Errorf("develop.watch is off: %w", err)
	}
	root, err := os.OpenRoot(s.Worktree())
	if err != nil {
		return nil, func() {}, fmt.Errorf("develop.watch is off: %w", err)
	}
	for _, rule := range s.Watches {
		service := saved.Services[rule.Service]
		if s.Mode == config.Copy && rule.CopiesFiles() && project.BindsAt(service, "", rule.Target) {
			s.Events.Say("develop.watch copies nothing to %s of %s, which is the sandbox's own code; `docker sandbox sync-in %s --uncommitted` sends your edits",
				rule.Target, rule.Service, text.Quote(s.Branch))
		}
		filter, filterErr := definition.NewWatchFilter(root, rule, service.Build)
		if filterErr != nil {
			err = errors.Join(err, fmt.Errorf("develop.watch is off for %q of %s: %w; correct that, then run this command again",
				rule.Path, rule.Service, filterErr))
			continue
		}
		watchers = append(watchers, &watcher{
			scanner:  &watchScanner{tree: root.FS(), path: rule.Path, filter: filter},
			delivery: newDelivery(rule, &liveService{sandbox: s, engine: e, root: root, rule: rule, config: service}),
		})
	}
	return watchers, func() { _ = root.Close() }, err
}

// liveService is a watchedService on the sandbox's engine.
type liveService struct {
	sandbox *Sandbox
	engine  *engine.Engine
	root    *os.Root
	rule    definition.Watch
	config  types.ServiceConfig
}

func (l *liveService) send(ctx context.Context, container string, names []string, files map[string]stamp) (sent []string, err error) {
	bound, copies, deletions := l.sort(names, files)
	sent = bound
	// Deletions go first, as a folder may have taken a file's name.
	for names := range slices.Chunk(deletions, 500) {
		args := []string{"rm", "-f", "--"}
		for _, name := range names {
			args = append(args, l.rule.TargetOf(name))
		}
		if rmErr := l.engine.Exec(ctx, container, engine.Process{Args: args, User: "0"}); rmErr != nil {
			err = fmt.Errorf("delete files with rm: %w", rmErr)
			break
		}
		sent = append(sent, names...)
	}
	copies, openErr := l.readable(copies)
	if len(copies) == 0 {
		return sent, errors.Join(err, openErr)
	}
	copyIn := l.engine.CopyIn
	if l.bindsPartOfWorktree() {
		copyIn = l.engine.Unpack
	}
	copyErr := copyIn(ctx, container, l.archived(copies, files))
	if copyErr == nil {
		sent = append(sent, copies...)
	}
	return sent, errors.Join(err, openErr, copyErr)
}

func (l *liveService) sendToStopped(ctx context.Context, container string, names []string, files map[string]stamp) {
	_, copies, _ := l.sort(names, files)
	if copies, _ = l.readable(copies); len(copies) > 0 && !l.bindsPartOfWorktree() {
		_ = l.engine.CopyIn(ctx, container, l.archived(copies, files)) // they are sent again once it runs
	}
}

// bindsPartOfWorktree means that the engine's own copy could follow a link that the sandbox has made.
func (l *liveService) bindsPartOfWorktree() bool {
	return slices.Contains(l.sandbox.BindParts, l.rule.Service)
}

// sort tells the names that a bind has delivered already from those to copy and to delete.
func (l *liveService) sort(names []string, files map[string]stamp) (bound, copies, deletions []string) {
	for _, name := range names {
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
func (l *liveService) readable(names []string) (readable []string, err error) {
	for _, name := range names {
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

func (l *liveService) archived(names []string, files map[string]stamp) (archived []engine.File) {
	for _, name := range names {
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
	return l.sandbox.RestartFromInside(ctx, io.Discard, []string{l.rule.Service}, l.rule.Action == types.WatchActionRebuild)
}
