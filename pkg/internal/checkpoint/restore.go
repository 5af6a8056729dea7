package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/datacopy"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// note records what a rewind has still to do, and makes the other changes to the record with it.
func (t *task) note(ctx context.Context, plan state.Rewind, changes ...func(*state.Record)) error {
	return t.link.UpdateRecord(ctx, func(record *state.Record) {
		record.Rewind = &plan
		for _, change := range changes {
			change(record)
		}
	})
}

// carryOut does what the record says that the rewind has still to do, except for the start.
func (t *task) carryOut(ctx context.Context, target Checkpoint) error {
	sandbox := t.link.Record()
	plan := *sandbox.Rewind
	if plan.UndoDue {
		t.events.Say("Rewinding %s to %s", sandbox.Branch, target)
	} else {
		t.events.Say("Finishing the rewind of %s to %s", sandbox.Branch, target)
	}
	if plan.DataDue {
		if err := t.stopServices(ctx); err != nil {
			return err
		}
	}
	if plan.UndoDue {
		undo, err := t.takeUndo(ctx, target, plan)
		if err != nil {
			return fmt.Errorf("nothing was rewound, since the present state could not be kept: %w", t.withAdvice(err))
		}
		plan.UndoDue, plan.Undo = false, undo.Name
		if err := t.note(ctx, plan); err != nil {
			return err
		}
	}
	if plan.CodeDue {
		if err := t.restoreCode(ctx, target); err != nil {
			return t.giveUp(ctx, plan, err)
		}
		plan.CodeDue = false
		// The hook brings back what an ignored folder, such as node_modules, has lost.
		err := t.note(ctx, plan, func(record *state.Record) {
			record.PostSyncInDue, record.Installed = true, nil
			record.IncludesDue = record.IncludesDue && target.Included.Archive == ""
		})
		if err != nil {
			return err
		}
	}
	if !plan.DataDue {
		return nil
	}
	plan.DataIsTorn = true
	if err := t.note(ctx, plan, func(record *state.Record) { record.Installed = nil }); err != nil {
		return err
	}
	if _, err := t.restoreData(ctx, sandbox, target); err != nil {
		return t.withAdvice(err)
	}
	plan.DataDue, plan.DataIsTorn = false, false
	return t.note(ctx, plan, func(record *state.Record) { record.PostCreateDue = target.PostCreateDue })
}

// giveUp ends a rewind whose code cannot be restored. Otherwise each start would fail in the same way.
func (t *task) giveUp(ctx context.Context, plan state.Rewind, cause error) error {
	if ctx.Err() != nil || plan.DataIsTorn {
		return cause
	}
	plan.CodeDue, plan.DataDue = false, false
	return errors.Join(fmt.Errorf("the code could not be rewound, and the data stays as it is: %w\n"+
		"Checkpoint %q holds the state from before this", cause, plan.Undo), t.note(ctx, plan))
}

// stopServices leaves only the workspace and what serves it. A service without data may still have some in memory.
func (t *task) stopServices(ctx context.Context) error {
	containers, err := t.link.Stack().Containers(ctx)
	if err != nil {
		return err
	}
	defer t.events.Step("Stopping services")()
	sandbox, ours := t.link.Record(), []string{names.Workspace, names.Forwarder(names.Workspace), gateway.Service}
	var group errgroup.Group
	for _, c := range containers {
		if c.Helper || slices.Contains(ours, c.Service) && !c.OneOff {
			continue
		}
		if c.Running && slices.Contains(sandbox.Optional, c.Service) {
			t.events.Say("Stopping %s, which `docker sandbox compose %s -- up -d %[1]s` starts again.",
				c.Service, text.Quote(sandbox.Branch))
		}
		if c.OneOff {
			group.Go(func() error { return t.engine.Kill(ctx, c.ID) })
		} else {
			group.Go(func() error { return t.engine.Stop(ctx, c.ID) })
		}
	}
	return group.Wait()
}

// takeUndo keeps all that the rewind replaces, whatever its size, and says what that is.
func (t *task) takeUndo(ctx context.Context, target Checkpoint, plan state.Rewind) (Checkpoint, error) {
	limit := int64(0)
	if plan.DataDue {
		limit = datacopy.NoLimit
	}
	now, err := t.take(ctx, limit)
	if err != nil {
		return Checkpoint{}, err
	}
	replaced, err := t.describeReplaced(ctx, now, target, plan)
	if err != nil {
		return Checkpoint{}, err
	}
	cfg, _ := t.link.Config() // a fault in it must not stand in the way of a rewind, and the start reports it
	now.Reason = "before the rewind to " + target.Name
	now.CodeOnly = now.CodeOnly && (target.CodeOnly || len(target.Copies) > 0) // otherwise there is no data
	undo, err := t.record(ctx, now, "undo", func(x *index) { x.dropOld(max(cfg.Checkpoints.Kept(), 1), target.Number) })
	if err == nil {
		t.events.Say("%s", replaced)
	}
	return undo, err
}

func (t *task) describeReplaced(ctx context.Context, now taken, target Checkpoint, plan state.Rewind) (string, error) {
	var lines []string
	if plan.CodeDue {
		dropped, paths, err := now.Code.LostTo(ctx, t.link.Tree().Archive().Repo, target.Code)
		if err != nil {
			return "", err
		}
		included, err := target.Included.differingFrom(now.Included, t.link.Record())
		if err != nil {
			return "", err
		}
		if dropped > 0 {
			lines = append(lines, text.Count(dropped, "commit"))
		}
		if paths = slices.Concat(included, paths); len(paths) > 0 {
			lines = append(lines, text.Count(len(paths), "file")+": "+text.List(paths))
		}
	}
	held := slices.DeleteFunc(slices.Clone(now.sources), func(s source) bool { return target.Copies[s.key] == "" })
	if len(held) > 0 {
		lines = append(lines, "the data in "+text.List(namesOf(held)))
	}
	if len(lines) == 0 {
		return "No commit, file or data is lost by that.", nil
	}
	return "This replaces:\n" + text.Indent(strings.Join(lines, "\n")), nil
}

func (t *task) restoreCode(ctx context.Context, target Checkpoint) error {
	if err := t.link.Restore(ctx, target.Code); err != nil || target.Included.Archive == "" {
		return err
	}
	sandbox := t.link.Record()
	return t.link.Look(ctx, func(view gitsync.View) error {
		return target.Included.restore(ctx, sandbox, sandbox, view.IgnoredFiles())
	})
}

// restoreData fills the sandbox's sources from a checkpoint of owner, and returns those. No service may be running.
func (t *task) restoreData(ctx context.Context, owner state.Record, c Checkpoint) ([]source, error) {
	defer t.events.Step("Restoring the data")()
	sandbox := t.link.Record()
	saved, err := project.LoadSaved(ctx, sandbox.ComposeFile())
	if err != nil {
		return nil, err
	}
	var sources, others []source
	for _, s := range possibleSources(saved, sandbox.Worktree()) {
		if c.Copies[s.key] != "" {
			sources = append(sources, s)
		} else if s.folder == "" {
			others = append(others, s)
		}
	}
	if len(others) > 0 {
		t.events.Warn("the checkpoint has nothing for %s, which stays as it is", text.List(namesOf(others)))
	}
	var folders []datacopy.Folder
	for _, s := range sources {
		if err := t.makeIfMissing(ctx, s); err != nil {
			return nil, fmt.Errorf("make %s: %w", s, err)
		}
		folders = append(folders, datacopy.Folder{Path: s.path(), Copy: c.Copies[s.key]})
	}
	h, err := startHelper(ctx, t.engine, helperRequest{sandbox: sandbox, owner: owner, sources: sources, restores: true})
	if err != nil {
		return nil, err
	}
	defer h.remove()
	if err := checkCopies(ctx, h, owner, c); err != nil {
		return nil, err
	}
	if err := h.Restore(ctx, folders); err != nil || owner.ID != sandbox.ID {
		return sources, err
	}
	t.index.noteLatest(c.Copies)
	return sources, store.Write(indexFile(sandbox), t.index)
}

func (t *task) makeIfMissing(ctx context.Context, s source) error {
	sandbox := t.link.Record()
	if s.folder == "" {
		return t.engine.EnsureVolume(ctx, sandbox.Project, s.key, s.volume)
	}
	root, err := os.OpenRoot(sandbox.Worktree())
	if err != nil {
		return err
	}
	defer root.Close()
	if info, err := root.Lstat(s.folder); err == nil && !info.IsDir() {
		if err := root.Remove(s.folder); err != nil {
			return err
		}
	}
	return root.MkdirAll(s.folder, 0o755)
}
