package issues

import (
	"context"
	"fmt"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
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
	OpenPublisher func(ctx context.Context, branch string, options publish.Options) (*publish.Publisher, error)
	Events        event.Reporter
}

// Run returns the assignment's pull request, if it has one.
func (a Assigner) Run(ctx context.Context, assignment Assignment) (publish.Result, error) {
	// This comes first, as a missing token must not come to light hours later.
	publisher, err := a.OpenPublisher(ctx, a.Worker.Branch(), assignment.Options)
	if err == nil && assignment.Publish {
		err = publisher.Upstream.CheckAccess(ctx, a.Events, assignment.Options)
	}
	if err != nil {
		return publish.Result{}, assignment.Explain(err)
	}
	backlog := &backlog{worker: a.Worker, publisher: publisher, willPublish: assignment.Publish, events: a.Events}
	if prompt := a.Worker.Task.Prompt; prompt != "" && assignment.Selection.Empty() {
		if err := a.Worker.Work(ctx, prompt); err != nil {
			return publish.Result{}, err
		}
	} else {
		selected, err := Select(ctx, publisher.Upstream, a.Events, assignment.Selection)
		if err != nil {
			return publish.Result{}, err
		}
		if len(selected) == 0 {
			a.Events.Say("There is no open issue to work on.")
			return publish.Result{}, nil
		}
		if err := backlog.resolveEach(ctx, selected); err != nil {
			return publish.Result{}, backlog.ending(err)
		}
	}
	if !assignment.Publish || backlog.setAside != nil && !backlog.hasDone {
		return publish.Result{}, backlog.setAside
	}
	result, err := a.publish(ctx, publisher, assignment.Options)
	return result, backlog.ending(err)
}

// publish does nothing if no issue needed a sandbox, unless there is a pull request to wait for.
func (a Assigner) publish(
	ctx context.Context, publisher *publish.Publisher, options publish.Options,
) (publish.Result, error) {
	if !a.States.Exists(ctx, a.Worker.Branch()) {
		if !options.Wait {
			return publish.Result{}, nil
		}
		pull, err := publisher.OpenPull(ctx, a.Worker.Branch())
		if err != nil || pull.Number == 0 {
			return publish.Result{}, err
		}
		if _, err := publisher.Reopen(ctx, pull, a.Worker); err != nil {
			return publish.Result{Pull: pull}, err
		}
	}
	link, err := a.Worker.Open(ctx)
	if err != nil {
		return publish.Result{}, err
	}
	a.Worker.Events.Emit(event.StageBegan{Name: event.StagePublishing})
	return publisher.Publish(ctx, link, a.Worker, options)
}
