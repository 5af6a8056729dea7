package attach

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
)

// maxRetryPolls is the longest pause before a failed update is tried again: five minutes.
const maxRetryPolls = 400

var errServiceDown = errors.New("it is not running, so the changes will arrive when it is back")

// watchedService carries out one rule's actions.
type watchedService interface {
	// send copies the named files to a container, and deletes there those that files
	// lacks. It returns the names that have arrived, even beside an error.
	send(ctx context.Context, container string, names []string, files map[string]stamp) (sent []string, err error)
	// sendToStopped copies what it can of them to a container that is not running.
	sendToStopped(ctx context.Context, container string, names []string, files map[string]stamp)
	exec(ctx context.Context, container string) error
	restart(ctx context.Context) error
}

// delivery brings one rule's changes to its service, and keeps each until it has arrived.
type delivery struct {
	rule    definition.Watch
	service watchedService

	files      map[string]stamp    // at the last poll; nil before the first
	deleted    map[string]bool     // since the first poll; a new container has them again, from its image
	backlogs   map[string]*backlog // by container
	restartDue bool

	problem    error // of the last attempt
	retryPolls int   // the last pause after a failure
	pollsLeft  int   // of that pause
}

// backlog is what one container still lacks.
type backlog struct {
	names     map[string]bool
	actionDue bool // the restart or the command that follows a copy
	running   bool
}

func newDelivery(rule definition.Watch, service watchedService) *delivery {
	return &delivery{rule: rule, service: service, deleted: map[string]bool{}}
}

// poll acts on a new scan and a new list of the sandbox's containers. It returns
// a problem only if the user has not been told of it yet.
func (d *delivery) poll(ctx context.Context, files map[string]stamp, containers []engine.Container) error {
	first := d.files == nil
	edited := d.noteEdits(files)
	running, cameBack := d.noteContainers(containers, first)
	if len(edited) > 0 || cameBack {
		d.retryPolls, d.pollsLeft = 0, 0
	}
	if !running && len(edited) == 0 {
		return d.explainFailureByStop()
	}
	if d.pollsLeft > 0 {
		d.pollsLeft--
		return nil
	}

	last := d.problem
	d.problem = d.deliver(ctx, edited, running)
	if d.problem == nil {
		return nil
	}
	d.retryPolls = min(max(2*d.retryPolls, 1), maxRetryPolls)
	d.pollsLeft = d.retryPolls
	isDown, wasDown := errors.Is(d.problem, errServiceDown), errors.Is(last, errServiceDown)
	if last != nil && isDown == wasDown && (isDown || len(edited) == 0) {
		return nil
	}
	return d.problem
}

// explainFailureByStop is for a service that is down. A copy that has just failed may have met its stop, and is not lost.
func (d *delivery) explainFailureByStop() error {
	if d.problem == nil || !d.rule.CopiesFiles() || d.restartDue || errors.Is(d.problem, errServiceDown) {
		return nil
	}
	d.problem = errServiceDown
	return d.problem
}

// noteEdits adds what has changed since the last poll to all that is due, and returns it.
func (d *delivery) noteEdits(files map[string]stamp) (edited []string) {
	before := d.files
	d.files = files
	if before == nil {
		return nil
	}
	for name, file := range files {
		if before[name] != file {
			edited = append(edited, name)
			delete(d.deleted, name)
		}
	}
	for name := range before {
		if _, kept := files[name]; !kept {
			edited = append(edited, name)
			d.deleted[name] = true
		}
	}
	if !d.rule.CopiesFiles() {
		d.restartDue = d.restartDue || len(edited) > 0
		return edited
	}
	for _, name := range edited {
		for _, b := range d.backlogs {
			b.names[name], b.actionDue = true, true
		}
	}
	return edited
}

// noteContainers gives each new container of the service a backlog of everything.
func (d *delivery) noteContainers(containers []engine.Container, first bool) (running, cameBack bool) {
	known := d.backlogs
	d.backlogs = map[string]*backlog{}
	for _, c := range containers {
		if c.Service != d.rule.Service || c.OneOff {
			continue
		}
		b := known[c.ID]
		if b == nil {
			b = &backlog{}
			if d.rule.CopiesFiles() {
				b.names = maps.Clone(d.deleted)
				for name := range d.files {
					b.names[name] = true
				}
				// The first poll only copies, for the edits made while nobody was attached.
				b.actionDue = !first && len(b.names) > 0
			}
		}
		running = running || c.Running
		cameBack = cameBack || c.Running && !b.running
		b.running = c.Running
		d.backlogs[c.ID] = b
	}
	return running, cameBack
}

func (d *delivery) deliver(ctx context.Context, edited []string, running bool) (err error) {
	for id, b := range d.backlogs {
		if b.running {
			err = errors.Join(err, d.update(ctx, id, b, edited))
		} else if len(edited) > 0 && len(b.names) > 0 {
			// A service that a bad edit has crashed cannot come back without the correction.
			d.service.sendToStopped(ctx, id, slices.Sorted(maps.Keys(b.names)), d.files)
		}
	}
	if d.restartDue {
		restartErr := d.service.restart(ctx)
		d.restartDue = restartErr != nil
		return errors.Join(err, restartErr)
	}
	if !running {
		return errServiceDown
	}
	return err
}

// update sends a running container its backlog, and then takes the rule's second action.
func (d *delivery) update(ctx context.Context, id string, b *backlog, edited []string) (err error) {
	if len(b.names) > 0 {
		var sent []string
		sent, err = d.service.send(ctx, id, slices.Sorted(maps.Keys(b.names)), d.files)
		if len(sent) == 0 && len(edited) > 0 && len(edited) < len(b.names) {
			// An older file that can never be copied must not hold up new edits.
			sent, _ = d.service.send(ctx, id, edited, d.files)
		}
		if len(sent) == 0 {
			return err
		}
		for _, name := range sent {
			delete(b.names, name)
		}
	}
	if !b.actionDue {
		return err
	}
	switch d.rule.Action {
	case types.WatchActionSyncRestart:
		d.restartDue = true
	case types.WatchActionSyncExec:
		if execErr := d.service.exec(ctx, id); execErr != nil {
			return errors.Join(err, execErr)
		}
	}
	b.actionDue = len(b.names) > 0
	return err
}
