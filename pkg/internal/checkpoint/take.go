package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/datacopy"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// task is one command's work on a sandbox's checkpoints. The sandbox's lock is held throughout.
type task struct {
	link   *workspace.Link
	events event.Reporter
	engine Engine
	index  index
}

// lock begins a task. The caller must call unlock, unless there is an error.
func (k *Keeper) lock(ctx context.Context, link *workspace.Link) (_ *task, unlock func(), err error) {
	if unlock, err = k.States.LockSandbox(ctx, link.Record().Branch); err != nil {
		return nil, nil, err
	}
	t, err := k.begin(ctx, link)
	if err != nil {
		unlock()
	}
	return t, unlock, err
}

// begin is lock for a caller that holds the lock.
func (k *Keeper) begin(ctx context.Context, link *workspace.Link) (_ *task, err error) {
	if err := link.ReloadRecord(ctx); err != nil {
		return nil, err
	}
	t := &task{link: link, events: link.Events()}
	if t.engine, err = k.Connect(ctx, link.Record()); err != nil {
		return nil, err
	}
	t.index, err = readIndex(link.Record(), t.events)
	return t, err
}

// Take takes a checkpoint that stays until it is deleted. Without a name, it gets one.
func (k *Keeper) Take(ctx context.Context, link *workspace.Link, name string) (Checkpoint, error) {
	t, unlock, err := k.lock(ctx, link)
	if err != nil {
		return Checkpoint{}, err
	}
	defer unlock()
	branch := link.Record().Branch
	if t.index.has(name) {
		return Checkpoint{}, fmt.Errorf("sandbox %q has a checkpoint %q already; choose another name, or first run "+
			"`docker sandbox checkpoint %s %s --delete`", branch, name, text.Quote(branch), text.Quote(name))
	}
	if err := t.forgetIdleRewind(ctx); err != nil {
		return Checkpoint{}, err
	}
	taken, err := t.take(ctx, datacopy.NoLimit)
	if err != nil {
		return Checkpoint{}, fmt.Errorf("no checkpoint was taken: %w", t.withAdvice(err))
	}
	taken.Name = name
	recorded, err := t.record(ctx, taken, "manual", nil)
	if err != nil {
		return Checkpoint{}, err
	}
	for _, omission := range taken.omissions {
		t.events.Warning(omission.notice)
	}
	t.events.Say("Took checkpoint %q of %s.", recorded.Name, taken.describe())
	return recorded, nil
}

// Delete removes a checkpoint, with the data that no other has.
func (k *Keeper) Delete(ctx context.Context, link *workspace.Link, name string) error {
	t, unlock, err := k.lock(ctx, link)
	if err != nil {
		return err
	}
	defer unlock()
	sandbox := link.Record()
	doomed, err := t.index.find(sandbox.Branch, name)
	if err != nil {
		return err
	}
	if sandbox.IsMidRewind() && sandbox.Rewind.Checkpoint == doomed.Number {
		return sandbox.RefuseIfMidRewind()
	}
	if _, err := link.Stack().Containers(ctx); err != nil { // which refuses another engine
		return err
	}
	// Its code may be all that is left of some work.
	archive := link.Tree().Archive()
	if count, err := archive.SaveMoment(ctx, "checkpoint-"+doomed.Name, doomed.Code, false); err != nil {
		return err
	} else if count > 0 {
		t.events.Say("Saved its code under %s", archive.Prefix())
	}
	before := t.index.copies()
	t.index.Checkpoints = slices.DeleteFunc(t.index.Checkpoints, func(c Checkpoint) bool { return c.Number == doomed.Number })
	return t.writeIndex(ctx, before)
}

func (t *task) withAdvice(err error) error {
	if !errors.Is(err, datacopy.ErrNoSpace) {
		return err
	}
	return fmt.Errorf("%w; make room, as with `docker sandbox checkpoint %s NAME --delete` or `docker system prune`",
		err, text.Quote(t.link.Record().Branch))
}

// taken is a checkpoint that is not recorded yet.
type taken struct {
	Checkpoint
	work      gitsync.Snapshot // see gitsync.Reading.Sandbox
	sources   []source
	omissions []omission
}

// omission is something that a checkpoint does not hold.
type omission struct{ topic, notice string }

func (c taken) describe() string {
	code := "commit " + c.Code.Sandbox.Head.Short()
	if c.Code.Sandbox.Dirty() {
		code += " with its uncommitted work"
	}
	if len(c.sources) == 0 {
		return code
	}
	return fmt.Sprintf("%s, and the data in %s (%s)", code, text.List(namesOf(c.sources)), text.Size(c.DataSize))
}

// take includes the data unless limit is 0. Past the limit, it fails with a *datacopy.TooLargeError.
func (t *task) take(ctx context.Context, limit int64) (taken, error) {
	defer t.events.Step("Taking a checkpoint")()
	sandbox := t.link.Record()
	if err := sandbox.RefuseIfMidRewind(); err != nil {
		return taken{}, err
	}
	c := taken{Checkpoint: Checkpoint{CodeOnly: limit == 0, PostCreateDue: sandbox.PostCreateDue}}
	var shared []string
	var err error
	if limit > 0 {
		if c.sources, shared, err = t.sources(ctx); err != nil {
			return taken{}, err
		}
	}
	if len(c.sources) > 0 {
		err = t.takeCodeAndData(ctx, &c, limit)
	} else {
		err = t.link.Look(ctx, func(view gitsync.View) error {
			if err := t.readCode(ctx, view, &c); err != nil {
				return err
			}
			return view.Pin(ctx, c.Code)
		})
	}
	if len(shared) > 0 {
		notice := fmt.Sprintf("checkpoints leave out %s, since only the sandbox's own volumes can be rewound", text.List(shared))
		c.omissions = append(c.omissions, omission{topic: "shared", notice: notice})
	}
	return c, err
}

// sources returns those that exist, and the keys of the volumes that are not the sandbox's own.
func (t *task) sources(ctx context.Context) (_ []source, shared []string, _ error) {
	sandbox := t.link.Record()
	if len(sandbox.Services) > 0 && len(sandbox.AppServices())+len(sandbox.Optional) == 0 {
		return nil, nil, nil
	}
	saved, err := project.LoadSaved(ctx, sandbox.ComposeFile())
	if err != nil {
		return nil, nil, fmt.Errorf("the sandbox's services are not known; start it with `docker sandbox start -d %s`: %w",
			text.Quote(sandbox.Branch), err)
	}
	possible := possibleSources(saved, sandbox.Worktree())
	if len(possible) == 0 {
		return nil, sharedVolumes(saved), nil
	}
	volumes, err := t.engine.Volumes(ctx, sandbox.Project)
	if err != nil {
		return nil, nil, err
	}
	worktree, err := t.link.Tree().Open(ctx)
	if err != nil {
		return nil, nil, err
	}
	existing, err := existingSources(ctx, possible, volumes, worktree)
	return existing, sharedVolumes(saved), err
}

// readCode may be called again, and then replaces what it has read.
func (t *task) readCode(ctx context.Context, view gitsync.View, c *taken) error {
	c.Time, c.omissions = time.Now(), nil
	reading, err := view.Read(ctx)
	if err != nil {
		return err
	}
	c.Code, c.work = reading.Moment, reading.Sandbox
	if reading.Obstacle != "" {
		c.omissions = append(c.omissions, omission{
			topic:  "obstacle",
			notice: reading.Obstacle + ", so the checkpoint has its files as uncommitted work on the branch's last commit",
		})
	}
	var leftOut []string
	c.Included, leftOut, err = keepIncluded(ctx, view, t.link.Record())
	if len(leftOut) > 0 {
		c.omissions = append(c.omissions, omission{topic: "included", notice: fmt.Sprintf(
			"checkpoints leave out %s; of .worktreeinclude they hold only regular files that can be read, up to %d and %s",
			text.List(leftOut), maxIncludedFiles, text.Size(maxIncludedBytes))})
	}
	return err
}

// takeCodeAndData copies the data as it runs. Only if it changes meanwhile are the writers paused, to copy the difference.
func (t *task) takeCodeAndData(ctx context.Context, c *taken, limit int64) error {
	sandbox := t.link.Record()
	h, err := startHelper(ctx, t.engine, helperRequest{sandbox: sandbox, owner: sandbox, sources: c.sources})
	if err != nil {
		return err
	}
	defer h.remove()
	if err := h.Keep(ctx, t.index.copies()); err != nil {
		return err
	}
	var folders []datacopy.Folder
	for _, s := range c.sources {
		folders = append(folders, datacopy.Folder{Path: s.path(), Copy: t.index.Latest[s.key]})
	}
	draft, err := h.Begin(ctx, folders, limit)
	if err != nil {
		return err
	}
	defer draft.Close()
	containers, err := t.link.Stack().Containers(ctx)
	if err != nil {
		return err
	}
	err = t.link.Look(ctx, func(view gitsync.View) error {
		if err := t.readCode(ctx, view, c); err != nil {
			return err
		}
		isCurrent, err := draft.IsCurrent()
		if err == nil && !isCurrent {
			err = t.catchUpPaused(ctx, containers, c, draft, view)
		}
		if err != nil {
			return err
		}
		return view.Pin(ctx, c.Code)
	})
	if err != nil {
		return err
	}
	copies, err := draft.Finish()
	if err != nil {
		return err
	} else if len(copies) != len(c.sources) {
		return errors.New("the copy gave a reply that makes no sense; try again")
	}
	c.Copies, c.DataSize = map[string]string{}, draft.Size
	for i, s := range c.sources {
		c.Copies[s.key] = copies[i]
	}
	return nil
}

// catchUpPaused reads the code again while the data stands still, so that the two are of one instant.
func (t *task) catchUpPaused(
	ctx context.Context, containers []engine.Container, c *taken, draft *datacopy.Draft, view gitsync.View,
) (err error) {
	pause, err := t.link.Stack().BeginPause(ctx, t.engine)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, pause.End(ctx)) }()
	others, workspace := writers(containers, c.sources)
	if err := pause.Add(ctx, others); err != nil {
		return err
	}
	if len(workspace) == 0 {
		var group errgroup.Group
		group.Go(draft.CatchUp)
		group.Go(func() error { return t.readCode(ctx, view, c) })
		return group.Wait()
	}
	if err := t.readCode(ctx, view, c); err != nil {
		return err
	}
	if err := pause.Add(ctx, workspace); err != nil {
		return err
	}
	return draft.CatchUp()
}

// record adds a checkpoint to the index. makeRoom, if not nil, then drops others.
func (t *task) record(ctx context.Context, c taken, prefix string, makeRoom func(*index)) (Checkpoint, error) {
	before := t.index.copies()
	recorded := t.index.add(c.Checkpoint, prefix)
	if makeRoom != nil {
		makeRoom(&t.index)
	}
	return recorded, t.writeIndex(ctx, before)
}

// writeIndex then deletes those of the copies before that are no longer in use.
func (t *task) writeIndex(ctx context.Context, before []string) error {
	sandbox := t.link.Record()
	if err := store.Write(indexFile(sandbox), t.index); err != nil {
		return err
	}
	dropUnusedArchives(sandbox, t.index)
	used := t.index.copies()
	if !slices.ContainsFunc(before, func(name string) bool { return !slices.Contains(used, name) }) {
		return nil
	}
	if err := t.keepOnly(ctx, used); err != nil && ctx.Err() == nil {
		t.events.Warn("some old data stays in volume %s until the next checkpoint: %v", names.CheckpointVolume(sandbox.Project), err)
	}
	return nil
}

func (t *task) keepOnly(ctx context.Context, copies []string) error {
	h, err := startHelper(ctx, t.engine, helperRequest{sandbox: t.link.Record(), owner: t.link.Record()})
	if err != nil {
		return err
	}
	defer h.remove()
	return h.Keep(ctx, copies)
}

// forgetIdleRewind forgets a rewind that was cut short before it replaced anything, or after it had replaced all.
func (t *task) forgetIdleRewind(ctx context.Context) error {
	if sandbox := t.link.Record(); sandbox.Rewind == nil || sandbox.IsMidRewind() {
		return nil
	}
	return t.link.UpdateRecord(ctx, func(record *state.Record) { record.Rewind = nil })
}
