package issues

import (
	"context"
	"fmt"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/publish"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/run"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

// Assignment is work on one branch that involves the forge. With no issues selected,
// it is the worker's own prompt or, without one, the open issues.
type Assignment struct {
	Selection Selection
	Publish   bool // when the work is done
	Options   publish.Options
}

// Explain adds to a failure to find the forge why that is needed, where the user has not asked for it.
func (a Assignment) Explain(err error) error {
	if !a.Publish && a.Selection.Empty() {
		return fmt.Errorf("without --prompt or --prompt-file, run works on the open issues, but %w", err)
	}
	return err
}

// Assigner carries out assignments.
type Assigner struct {
	Worker *run.Worker
	States *state.Store
	// OpenPublisher finds the remote and the forge.
	OpenPublisher func(context.Context, publish.Options) (*publish.Publisher, error)
	Events        event.Reporter
}

// Run returns the address of the assignment's pull request, if it has one.
func (a Assigner) Run(ctx context.Context, assignment Assignment) (url string, err error) {
	// This comes first, as a missing token must not come to light hours later.
	publisher, err := a.OpenPublisher(ctx, assignment.Options)
	if err != nil {
		return "", assignment.Explain(err)
	}
	if prompt := a.Worker.Task.Prompt; prompt != "" && assignment.Selection.Empty() {
		if err := a.Worker.Work(ctx, prompt); err != nil {
			return "", err
		}
	} else {
		selected, err := Select(ctx, publisher.Upstream, a.Events, assignment.Selection)
		if err != nil {
			return "", err
		}
		if len(selected) == 0 {
			a.Events.Say("There is no open issue to work on.")
			return "", nil
		}
		if err := a.resolveEach(ctx, publisher, selected); err != nil {
			return "", err
		}
	}
	if !assignment.Publish || !a.States.Exists(ctx, a.Worker.Branch()) {
		return "", nil
	}
	link, err := a.Worker.Open(ctx)
	if err != nil {
		return "", err
	}
	a.Worker.Events.Emit(event.StageBegan{Name: event.StagePublishing})
	pull, err := publisher.Publish(ctx, link, a.Worker, assignment.Options)
	return pull.URL, err
}

// resolveEach takes the issues one after another, and stops at the first that the agent cannot resolve.
func (a Assigner) resolveEach(ctx context.Context, publisher *publish.Publisher, selected []forge.Issue) error {
	for _, issue := range selected {
		pull, err := closingPull(ctx, publisher.Upstream, issue)
		switch {
		case err != nil:
			return err
		case pull != nil:
			a.Events.Say("Issue #%d has a pull request already: %s", issue.Number, pull.URL)
		case !issue.Open:
			a.Events.Say("Issue #%d is closed", issue.Number)
		default:
			if err := resolve(ctx, publisher, a.Worker, issue); err != nil {
				return fmt.Errorf("issue #%d: %w", issue.Number, err)
			}
		}
	}
	return nil
}
