package attach

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// watcher applies a sandbox's rules of develop.watch. Compose's own watcher would follow
// the links that a sandbox makes, and restart services with no check of their paths.
type watcher struct {
	follower *Follower
	link     *workspace.Link
	problems event.Reporter // told of each new problem
	rules    []*activeRule
}

// activeRule is one rule in force.
type activeRule struct {
	scanner  *watchScanner
	delivery *delivery
	problem  error // as of the last poll that ran to its end
}

// startWatching applies develop.watch until stop, which returns the problems that remain.
func (f *Follower) startWatching(ctx context.Context, link *workspace.Link, problems event.Reporter) (stop func() []error) {
	if len(link.Record().Watches) == 0 {
		return func() []error { return nil }
	}
	ctx, cancel := context.WithCancel(ctx)
	lasting := make(chan []error, 1)
	w := &watcher{follower: f, link: link, problems: problems}
	go func() { lasting <- w.run(ctx) }()
	return func() []error {
		cancel()
		return <-lasting
	}
}

func (w *watcher) run(ctx context.Context) (lasting []error) {
	release, err := w.loadRules(ctx)
	defer release()
	if err != nil && ctx.Err() == nil {
		w.problems.Warn("%v", err)
		lasting = append(lasting, err)
	}
	for len(w.rules) > 0 && ctx.Err() == nil {
		w.poll(ctx)
		select {
		case <-ctx.Done():
		case <-time.After(pollInterval):
		}
	}
	for _, rule := range w.rules {
		if rule.problem != nil {
			lasting = append(lasting, rule.problem)
		}
	}
	return lasting
}

func (w *watcher) poll(ctx context.Context) {
	var containers []engine.Container
	var listed time.Time
	for _, rule := range w.rules {
		// The list is out of date once a rule has taken its time, as a restart does.
		if time.Since(listed) > pollInterval/4 {
			var err error
			if containers, err = w.link.Stack().Containers(ctx); err != nil {
				return // a later scan finds the same edits
			}
			listed = time.Now()
		}
		news := rule.delivery.poll(ctx, rule.scanner.scan(), containers)
		if ctx.Err() != nil {
			return
		}
		rule.problem = w.explain(rule.delivery.rule.Service, rule.delivery.problem)
		if news != nil {
			w.problems.Warn("%v", rule.problem)
		}
	}
}

func (w *watcher) explain(service string, problem error) error {
	if problem == nil {
		return nil
	}
	if errors.Is(problem, errServiceDown) {
		problem = fmt.Errorf("%w; start it with `docker sandbox restart %s %s`", problem, text.Quote(w.link.Record().Branch), service)
	}
	return fmt.Errorf("develop.watch could not update %s: %w", service, problem)
}

// loadRules keeps those of the rules that can be applied, even if it fails for others.
func (w *watcher) loadRules(ctx context.Context) (release func(), err error) {
	sandbox := w.link.Record()
	e, connectErr := w.follower.Connect(ctx, sandbox)
	saved, loadErr := project.LoadSaved(ctx, sandbox.ComposeFile())
	if err := errors.Join(connectErr, loadErr); err != nil {
		return func() {}, fmt.Errorf("develop.watch is off: %w", err)
	}
	root, err := os.OpenRoot(sandbox.Worktree())
	if err != nil {
		return func() {}, fmt.Errorf("develop.watch is off: %w", err)
	}
	for _, rule := range sandbox.Watches {
		service := saved.Services[rule.Service]
		if sandbox.Mode == config.Copy && rule.CopiesFiles() && project.BindsAt(service, "", rule.Target) {
			w.link.Events().Say("develop.watch copies nothing to %s of %s, which is the sandbox's own code; "+
				"`docker sandbox sync-in %s --uncommitted` sends your edits", rule.Target, rule.Service, text.Quote(sandbox.Branch))
		}
		filter, filterErr := definition.NewWatchFilter(root, rule, service.Build)
		if filterErr != nil {
			err = errors.Join(err, fmt.Errorf("develop.watch is off for %q of %s: %w; correct that, then run this command again",
				rule.Path, rule.Service, filterErr))
			continue
		}
		live := &liveService{link: w.link, engine: e, restarter: w.follower.Restarter, root: root, rule: rule, config: service}
		w.rules = append(w.rules, &activeRule{
			scanner:  &watchScanner{tree: root.FS(), path: rule.Path, filter: filter},
			delivery: newDelivery(rule, live),
		})
	}
	return func() { _ = root.Close() }, err
}
