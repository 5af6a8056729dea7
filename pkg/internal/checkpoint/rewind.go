package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/services"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// Rewinder takes sandboxes back to their checkpoints.
type Rewinder struct {
	Keeper *Keeper
	Guard  *activity.Guard
	// Start starts whatever of a sandbox is down, and runs the hooks that are due.
	Start func(ctx context.Context, sandbox state.Record, options RewindOptions) error
}

// RewindOptions are the arguments of rewind.
type RewindOptions struct {
	Name               string // "" for the newest
	CodeOnly, DataOnly bool
	Force              bool // ends any agent first
	Yes                bool // to ending a shell
}

// Rewound is a rewind that has ended.
type Rewound struct {
	Checkpoint string
	// Undo is the checkpoint that holds what was replaced.
	Undo string
	// IsStopped means that the sandbox was stopped before, and still is.
	IsStopped bool
}

// Rewind replaces a sandbox's code and data with a checkpoint's, after it has taken one of the present state.
// The record says what is left to do, so the next rewind or start finishes one that was cut short.
func (r *Rewinder) Rewind(ctx context.Context, link *workspace.Link, options RewindOptions) (Rewound, error) {
	target, err := r.replace(ctx, link, options)
	link.Close()
	sandbox := link.Record()
	if target.Number == 0 || sandbox.Rewind == nil || sandbox.IsMidRewind() {
		if target.Number != 0 && sandbox.IsMidRewind() {
			err = errors.Join(err, sandbox.RefuseIfMidRewind())
		}
		return Rewound{}, err
	}
	if sandbox.Rewind.UndoDue { // nothing was replaced, but the services may have been stopped
		ctx = context.WithoutCancel(ctx)
	}
	var startErr error
	if sandbox.Rewind.StartDue {
		startErr = r.Start(ctx, sandbox, options)
	}
	if ctx.Err() == nil {
		startErr = errors.Join(startErr, link.UpdateRecord(ctx, func(record *state.Record) { record.Rewind = nil }))
	}
	if err == nil && startErr != nil {
		err = fmt.Errorf("sandbox %q is rewound to %q, but not ready: %w", sandbox.Branch, target.Name, startErr)
	} else if startErr != nil {
		err = errors.Join(err, startErr)
	}
	return Rewound{Checkpoint: target.Name, Undo: sandbox.Rewind.Undo, IsStopped: !sandbox.Rewind.StartDue}, err
}

// replace returns no checkpoint if it has refused before recording anything.
func (r *Rewinder) replace(ctx context.Context, link *workspace.Link, options RewindOptions) (Checkpoint, error) {
	t, unlock, err := r.Keeper.lock(ctx, link)
	if err != nil {
		return Checkpoint{}, err
	}
	defer unlock()
	containers, err := link.Stack().Containers(ctx)
	if err != nil {
		return Checkpoint{}, err
	}
	_, isRunning := services.FindRunning(containers, names.Workspace)
	sandbox := link.Record()
	target, plan, err := planRewind(sandbox, t.index, options, isRunning)
	if err != nil {
		return Checkpoint{}, err
	}
	if err := t.checkRestorable(ctx, target, plan); err != nil {
		return Checkpoint{}, err
	}
	if err := r.guard(ctx, sandbox, plan, options); err != nil {
		return Checkpoint{}, err
	}
	if err := t.note(ctx, plan); err != nil {
		return Checkpoint{}, err
	}
	if target.CodeOnly && !options.CodeOnly && len(sandbox.AppServices()) > 0 {
		t.events.Warn("checkpoint %q holds only the code, so the data stays as it is", target.Name)
	}
	return target, t.carryOut(ctx, target)
}

// planRewind chooses the checkpoint, and what to do. A rewind that was cut short has a say in both.
func planRewind(sandbox state.Record, x index, options RewindOptions, isRunning bool) (Checkpoint, state.Rewind, error) {
	var last state.Rewind
	if sandbox.Rewind != nil {
		last = *sandbox.Rewind
	}
	unfinished, _ := x.numbered(last.Checkpoint)
	target, err := x.find(sandbox.Branch, cmp.Or(options.Name, unfinished.Name))
	if err != nil {
		return Checkpoint{}, state.Rewind{}, err
	}
	plan := state.Rewind{
		Checkpoint: target.Number, UndoDue: true, StartDue: isRunning || last.StartDue,
		CodeDue: !options.DataOnly, DataDue: !options.CodeOnly && len(target.Copies) > 0,
	}
	if options.DataOnly && !plan.DataDue {
		return Checkpoint{}, plan, fmt.Errorf("checkpoint %q holds no data; leave out --data-only, or choose another "+
			"from `docker sandbox checkpoint %s --list`", target.Name, text.Quote(sandbox.Branch))
	}
	switch {
	case sandbox.Rewind == nil || last.UndoDue:
	case target.Number == last.Checkpoint && (options.Name == "" || sandbox.IsMidRewind()):
		plan = last
	case sandbox.IsMidRewind():
		// The present state is half of each, and the checkpoint from before it is still the one to return to.
		plan.UndoDue, plan.Undo, plan.DataIsTorn = false, last.Undo, last.DataIsTorn
		if last.DataIsTorn && !plan.DataDue {
			return Checkpoint{}, plan, sandbox.RefuseIfMidRewind()
		}
	}
	return target, plan, nil
}

// checkRestorable finds what would make a rewind fail halfway.
func (t *task) checkRestorable(ctx context.Context, target Checkpoint, plan state.Rewind) error {
	sandbox := t.link.Record()
	if plan.CodeDue {
		if _, err := t.link.Tree().OpenOnBranch(ctx); err != nil {
			return err
		}
		if _, err := target.Included.digests(sandbox); err != nil {
			return fmt.Errorf("%w; --data-only rewinds the data alone", err)
		}
	}
	if !plan.DataDue {
		return nil
	}
	h, err := startHelper(ctx, t.engine, helperRequest{sandbox: sandbox, owner: sandbox})
	if err != nil {
		return err
	}
	defer h.remove()
	if err := checkCopies(ctx, h, sandbox, target); err != nil {
		return fmt.Errorf("%w; --code-only rewinds the code alone", err)
	}
	return nil
}

func checkCopies(ctx context.Context, h *helper, owner state.Record, c Checkpoint) error {
	missing, err := h.Missing(ctx, slices.Collect(maps.Values(c.Copies)))
	if err == nil && len(missing) > 0 {
		err = fmt.Errorf("the data of checkpoint %q is gone from volume %s, as after `docker volume prune --all`",
			c.Name, names.CheckpointVolume(owner.Project))
	}
	return err
}

func (r *Rewinder) guard(ctx context.Context, sandbox state.Record, plan state.Rewind, options RewindOptions) error {
	disruption := activity.Disruption{
		Sandbox: sandbox.ID, Branch: sandbox.Branch, Doing: "rewinding it", Services: []string{names.Workspace},
		SparesShells: true, NeedsForce: true, Force: options.Force, Yes: options.Yes,
	}
	if err := r.Guard.Allow(ctx, disruption); err != nil || !plan.DataDue {
		return err
	}
	disruption.Services, disruption.SparesShells = append(sandbox.AppServices(), sandbox.Optional...), false
	return r.Guard.Allow(ctx, disruption)
}

// FinishRewind is for a start, which holds the sandbox's lock. It ends a rewind that has replaced only a part.
func (k *Keeper) FinishRewind(ctx context.Context, link *workspace.Link) error {
	t, err := k.begin(ctx, link)
	plan := link.Record().Rewind
	switch {
	case err != nil || plan == nil:
		return err
	case plan.UndoDue && plan.DataDue:
		// The engine goes on with the stops of a rewind that was killed, and would end services that we took for ready.
		return t.stopServices(ctx)
	case !link.Record().IsMidRewind():
		return nil
	}
	target, found := t.index.numbered(plan.Checkpoint)
	if !found {
		t.events.Warn("a rewind was cut short, and its checkpoint is gone; the code and the data may be a mix of two states")
		return t.note(ctx, state.Rewind{})
	}
	return t.carryOut(ctx, target)
}
