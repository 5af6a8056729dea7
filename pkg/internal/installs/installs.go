// Package installs keeps the result of a postSyncIn that has inputs, so that the next new sandbox can begin with a copy.
//
// A saved install is a volume of its own, which no sandbox mounts. It is written once, from a sandbox in which
// nothing but the base branch's own hook has run. Whatever is in doubt ends in running the hook.
package installs

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"

	"github.com/compose-spec/compose-go/v2/types"
	"golang.org/x/sync/errgroup"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

var (
	//go:embed effects.sh
	effectsScript string
	//go:embed copy.sh
	copyScript string
)

// nothingToCopy is an exit code of copy.sh.
const nothingToCopy = 3

// Engine is what copying an install needs.
type Engine interface {
	HasImage(ctx context.Context, name string) (bool, error)
	HasVolume(ctx context.Context, name string) (bool, error)
	EnsureInstallVolume(ctx context.Context, name, root string) error
	RemoveVolume(ctx context.Context, name string) error
	StartHelper(ctx context.Context, project string, helper engine.Helper) (containerID string, err error)
	Exec(ctx context.Context, containerID string, process engine.Process) error
	Remove(ctx context.Context, containerID string) error
}

// Keeper keeps the installs of one repository.
type Keeper struct {
	Repo     *git.Repo
	Activity activity.Store
	Connect  func(context.Context, state.Record) (Engine, error)
}

// RepositorySetting, in git's configuration, names a repository whose clones are made anew, and are to share their installs.
const RepositorySetting = "docker-sandbox.repository"

// repository keeps one repository's installs from another's.
func (k *Keeper) repository() string { return cmp.Or(k.Repo.Config[RepositorySetting], k.Repo.Root) }

// Request is a postSyncIn that is due in a running workspace.
type Request struct {
	Hook    config.Hook
	Project *types.Project
	// BaseTree is the base's content, if this very start has made the sandbox from that. Only then is the result saved.
	BaseTree git.ID
}

// task is one Request under way.
type task struct {
	Request
	keeper *Keeper
	link   *workspace.Link
	engine Engine
	layout layout
}

// RunPostSyncIn is Link.RunDuePostSyncIn, except that a new sandbox takes a saved install in place of running the hook, or saves one.
func (k *Keeper) RunPostSyncIn(ctx context.Context, link *workspace.Link, request Request) (err error) {
	record := link.Record()
	if !record.InstallCopyDue && !mayReuse(record, request.Hook) {
		return link.RunDuePostSyncIn(ctx, request.Hook)
	}
	t := &task{Request: request, keeper: k, link: link}
	if t.engine, err = k.Connect(ctx, record); err != nil {
		return err
	}
	containers, err := link.Stack().Containers(ctx)
	if err != nil {
		return err
	}
	t.layout = layoutOf(request.Project, record.Worktree(), containers)
	if err := t.undoCutCopy(ctx, containers); err != nil {
		return err
	}
	if !mayReuse(record, request.Hook) {
		return link.RunDuePostSyncIn(ctx, request.Hook)
	}
	return t.restoreOrRun(ctx)
}

// mayReuse is for a sandbox that begins empty.
func mayReuse(record state.Record, hook config.Hook) bool {
	isEmpty := record.PostSyncInDue && record.PostCreateDue && record.Installed == nil && record.DataFrom == "" && record.Origin == nil
	return isEmpty && len(hook.Inputs) > 0 && (hook.Service == "" || hook.Service == names.Workspace)
}

func (t *task) restoreOrRun(ctx context.Context) error {
	ingredients, volume, err := t.identify(ctx)
	if _, inDoubt := errors.AsType[*workspace.DoubtError](err); inDoubt {
		return t.link.RunDuePostSyncIn(ctx, t.Hook)
	} else if err != nil {
		return err
	}
	restored, err := t.restore(ctx, volume)
	if err != nil {
		return err
	}
	if restored {
		t.link.Events().Say("Copied the result of postSyncIn from an earlier run with the same inputs.")
		return t.link.TakeAsInstalled(ctx, ingredients)
	}
	if t.BaseTree == "" {
		return t.link.RunDuePostSyncIn(ctx, t.Hook)
	}
	return t.runAndSave(ctx, ingredients, volume)
}

// identify names the volume that would hold the hook's result. The home folder is copied too, so it must begin the same.
func (t *task) identify(ctx context.Context) (_ state.Installed, volume string, _ error) {
	var home string
	var looking errgroup.Group
	looking.Go(func() (err error) {
		home, err = t.link.RunScript(ctx, effectsScript, "home", names.HomeDir)
		return err
	})
	ingredients, err := t.link.Ingredients(ctx, t.Hook)
	if err := cmp.Or(err, looking.Wait()); err != nil {
		return ingredients, "", err
	}
	key := names.Digest(t.keeper.repository(), ingredients.Setting, ingredients.Files, home, t.layout.digest())
	return ingredients, names.InstallVolume(key), nil
}

func (t *task) restore(ctx context.Context, volume string) (restored bool, _ error) {
	if present, err := t.engine.HasVolume(ctx, volume); !present || err != nil {
		return false, err
	}
	defer t.link.Events().Step("Copying the result of postSyncIn")()
	h, err := t.startHelper(ctx, volume, false)
	if err != nil {
		return false, err
	}
	defer h.remove(ctx)
	if err := t.link.UpdateRecord(ctx, func(record *state.Record) { record.InstallCopyDue = true }); err != nil {
		return false, err
	}
	done, err := h.run(ctx, "restore", folderName(names.HomeDir))
	if err != nil && ctx.Err() == nil {
		t.link.Events().Warn("the saved result of postSyncIn could not be copied, so the hook runs: %v", err)
		_, err = h.run(ctx, "empty", folderName(names.HomeDir))
	}
	if err != nil {
		return false, err
	}
	if done {
		t.link.NoteCaches(ctx, volume)
	}
	return done, t.link.UpdateRecord(ctx, func(record *state.Record) {
		record.InstallCopyDue = false
		if done {
			record.SavedInstall = volume
		}
	})
}

// helperJob marks our helpers.
const helperJob = "install"

// undoCutCopy empties the volumes after a copy that was killed, as an installer could take half a package for a whole one.
func (t *task) undoCutCopy(ctx context.Context, containers []engine.Container) error {
	for _, c := range containers {
		if c.Job != helperJob {
			continue
		}
		if err := t.engine.Remove(ctx, c.ID); err != nil { // it may still be copying
			return err
		}
	}
	if !t.link.Record().InstallCopyDue {
		return nil
	}
	h, err := t.startHelper(ctx, "", false)
	if err != nil {
		return err
	}
	defer h.remove(ctx)
	if _, err := h.run(ctx, "empty", folderName(names.HomeDir)); err != nil {
		return err
	}
	return t.link.UpdateRecord(ctx, func(record *state.Record) { record.InstallCopyDue = false })
}

// helper is a container in which copy.sh runs.
type helper struct {
	engine Engine
	id     string
}

// startHelper mounts whichever side is copied from as read-only. saved may be "".
func (t *task) startHelper(ctx context.Context, saved string, saving bool) (helper, error) {
	record := t.link.Record()
	spec := engine.Helper{Image: record.Image, User: "0:0", Job: helperJob}
	// The workspace's image will do otherwise: it is the base's when saving, and else cannot write the saved install.
	if present, _ := t.engine.HasImage(ctx, record.ToolImage); present {
		spec.Image = record.ToolImage
	}
	for _, mount := range t.layout.volumes {
		mount.ReadOnly = saving
		spec.Mounts = append(spec.Mounts, mount)
	}
	if saved != "" {
		spec.Mounts = append(spec.Mounts, engine.Mount{Source: saved, Target: "/saved", ReadOnly: !saving})
	}
	id, err := t.engine.StartHelper(ctx, record.Project, spec)
	return helper{engine: t.engine, id: id}, err
}

func (h helper) remove(ctx context.Context) { _ = h.engine.Remove(ctx, h.id) }

// run reports whether there was anything to copy.
func (h helper) run(ctx context.Context, args ...string) (done bool, _ error) {
	stderr := bounded.Head{Limit: 300}
	err := h.engine.Exec(ctx, h.id, engine.Process{Args: append([]string{"sh", "-c", copyScript, "copy"}, args...), Stderr: &stderr})
	exit, failed := errors.AsType[*engine.ExitError](err)
	switch {
	case failed && exit.Code == nothingToCopy:
		return false, nil
	case failed: // not wrapped, since its code must not become the command's
		return false, fmt.Errorf("%s (%s)", text.OneLine(stderr.String(), 300), exit.Error())
	}
	return err == nil, err
}
