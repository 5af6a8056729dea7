package sandbox

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
)

// watch applies develop.watch until ctx ends. Compose's own watcher would follow
// the links that a sandbox makes, and restart services with no check of their paths.
func (s *Sandbox) watch(ctx context.Context, report func(error)) {
	root, err := os.OpenRoot(s.Worktree())
	if err != nil {
		report(err)
		return
	}
	defer root.Close()
	seen := make([]map[string]stamp, len(s.Watches))
	served := make([]string, len(s.Watches))
	for {
		_, containers, _ := s.containers(ctx)
		for i, rule := range s.Watches {
			// A new container has none of the files that were copied into the last one.
			if c, running := findContainer(containers, rule.Service); running && c.ID != served[i] {
				if served[i] = c.ID; copiesFiles(rule) {
					clear(seen[i])
				}
			}
			now := scanWatched(root.FS(), rule)
			// The first pass only copies, for the edits made while nobody was attached.
			if err := s.applyWatch(ctx, root, rule, seen[i], now); err != nil && ctx.Err() == nil {
				report(err)
			}
			seen[i] = now
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(followInterval):
		}
	}
}

func copiesFiles(rule project.Watch) bool {
	return strings.HasPrefix(string(rule.Action), string(types.WatchActionSync))
}

func (s *Sandbox) applyWatch(ctx context.Context, root *os.Root, rule project.Watch, before, now map[string]stamp) error {
	target := func(name string) string {
		if name == rule.Path {
			return rule.Target
		}
		return path.Join(rule.Target, strings.TrimPrefix(name, rule.Path+"/"))
	}
	var changed []engine.File
	var removed []string
	for name, file := range now {
		if before[name] != file {
			changed = append(changed, engine.File{Path: target(name), Mode: int64(file.mode), Size: file.size, Open: func() (io.ReadCloser, error) { return root.Open(name) }})
		}
	}
	for name := range before {
		if _, kept := now[name]; !kept {
			removed = append(removed, target(name))
		}
	}
	if len(changed)+len(removed) == 0 {
		return nil
	}
	if copiesFiles(rule) {
		e, id, err := s.Running(ctx, rule.Service)
		if err == nil && slices.Contains(s.BindParts, rule.Service) {
			err = e.Unpack(ctx, id, changed)
		} else if err == nil {
			err = e.CopyIn(ctx, id, changed)
		}
		for names := range slices.Chunk(removed, 500) {
			if err == nil {
				err = e.Exec(ctx, id, engine.Process{Args: append([]string{"rm", "-f", "--"}, names...), User: "0"})
			}
		}
		if err != nil {
			return errors.Join(errors.New("develop.watch could not update "+rule.Service), err)
		}
	}
	switch {
	case before == nil, rule.Action == types.WatchActionSync:
		return nil
	case rule.Action == types.WatchActionSyncExec:
		return s.Exec(ctx, rule.Service, engine.Process{Args: rule.Command})
	}
	return s.RestartFromInside(ctx, io.Discard, []string{rule.Service}, rule.Action == types.WatchActionRebuild)
}

// watching runs work with develop.watch in force. With hold set, failures wait for the end.
func (s *Sandbox) watching(ctx context.Context, hold bool, work func() error) error {
	if len(s.Watches) == 0 {
		return work()
	}
	ctx, stop := context.WithCancel(ctx)
	stopped := make(chan error)
	go func() {
		var held error
		s.watch(ctx, func(err error) {
			if hold {
				held = err
			} else {
				s.Console.Warn("%v", err)
			}
		})
		stopped <- held
	}()
	err := work()
	stop()
	if held := <-stopped; held != nil {
		s.Console.Warn("%v", held)
	}
	return err
}
