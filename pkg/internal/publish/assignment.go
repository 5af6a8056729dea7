package publish

import (
	"context"
	"fmt"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
)

// Assignment is what a worker does on its branch. With no issues selected, that is
// its task's prompt or, without one, the open issues.
type Assignment struct {
	Selection Selection
	Publish   bool // when the work is done
	Options   Options
}

// Run carries out an assignment, and returns the address of its pull request, if any.
func (w *Worker) Run(ctx context.Context, forges forge.Registry, a Assignment) (url string, err error) {
	onIssues := w.Task.Prompt == "" || !a.Selection.Empty()
	var upstream *Upstream
	if onIssues || a.Publish { // a missing token must not come to light hours later
		if upstream, err = Open(ctx, w.Manager, forges, a.Options); err != nil {
			if !a.Publish && a.Selection.Empty() {
				err = fmt.Errorf("without --prompt or --prompt-file, run works on the open issues, but %w", err)
			}
			return "", err
		}
	}
	if onIssues {
		issues, err := upstream.Select(ctx, w.Manager.Events, a.Selection)
		if err != nil {
			return "", err
		}
		if len(issues) == 0 {
			w.Manager.Events.Say("There is no open issue to work on.")
			return "", nil
		}
		if err := upstream.workThrough(ctx, w, issues); err != nil {
			return "", err
		}
	} else if err := w.work(ctx, w.Task.Prompt); err != nil {
		return "", err
	}
	if !a.Publish || !w.Manager.HasTraces(w.Branch) {
		return "", nil
	}
	s, err := w.sandbox(ctx)
	if err != nil {
		return "", err
	}
	pull, err := upstream.Ship(ctx, s, w, a.Options)
	return pull.URL, err
}
