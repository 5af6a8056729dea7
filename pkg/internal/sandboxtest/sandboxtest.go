// Package sandboxtest runs the real operations on a real git repository, with no terminal and no engine.
// A package that uses it needs a TestMain that calls gittest.Isolate.
package sandboxtest

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/alloc"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/checkpoint"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/disk"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/installs"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/inventory"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/lookup"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/services"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/teardown"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/trust"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/worktree"
)

// World is a repository with one commit on main, its operations, and the user who runs them.
type World struct {
	Repo   gittest.Dir
	Engine *Engine
	User   *User
	// WorkDir is the folder of the repository that commands are run in, or "".
	WorkDir string

	t      *testing.T
	events event.Buffer
}

// Operations are what one command works with.
type Operations struct {
	States  *state.Store
	Host    *worktree.Host
	Trust   *trust.Ledger
	Claims  *alloc.Registry
	Guard   *activity.Guard
	Finder  *lookup.Finder
	Links   *workspace.Linker
	Starter *start.Starter
	Remover *teardown.Remover
	Lister  *inventory.Lister

	Checkpoints *checkpoint.Keeper
	Rewinder    *checkpoint.Rewinder
}

// New returns a world whose repository has the given files committed.
func New(t *testing.T, files map[string]string) *World {
	t.Helper()
	w := &World{
		Repo:   gittest.Init(t, filepath.Join(t.TempDir(), "app")),
		Engine: &Engine{ID: "the-engine", dir: t.TempDir(), layouts: map[string]gitsync.Layout{}},
		User:   &User{},
		t:      t,
	}
	for name, content := range files {
		w.Repo.Write(name, content)
	}
	if len(files) > 0 {
		w.Repo.Git("add", "--all")
		w.Repo.Git("commit", "--quiet", "--message", "Add the project's files")
	}
	return w
}

// Operations opens the repository afresh, as each command does.
func (w *World) Operations() Operations {
	w.t.Helper()
	repo, err := git.Open(w.t.Context(), w.Repo.Path)
	assert.NilError(w.t, err)
	e, events := w.Engine, event.Reporter{Sink: &w.events, WorkDir: filepath.Join(w.Repo.Path, w.WorkDir)}

	var o Operations
	o.States = &state.Store{Repo: repo, Events: events, Locate: alloc.Locate}
	o.Host = &worktree.Host{Repo: repo, States: o.States, Events: events, Asker: w.User}
	o.Trust = &trust.Ledger{Repo: repo, Events: events, Asker: w.User}
	o.Claims = &alloc.Registry{States: o.States, Containers: e.AllContainers, Events: events}
	o.Guard = &activity.Guard{Store: activity.In(repo.CommonDir), Asker: w.User, Events: events}
	generator := &start.Generator{Repo: repo, Trust: o.Trust}
	stacks := services.Stacks{Events: events, Connect: always[state.Record, services.Engine](e)}
	o.Finder = &lookup.Finder{
		States: o.States, Host: o.Host, Trust: o.Trust, Endpoints: e, Preview: generator.Preview, Events: events,
		Connect: always[state.Record, lookup.Engine](e),
	}
	o.Links = &workspace.Linker{
		States: o.States, Host: o.Host, Trust: o.Trust, Stacks: stacks, Layout: e.Layout, Guard: o.Guard, Events: events,
		Connect: always[state.Record, workspace.Engine](e),
	}
	o.Checkpoints = &checkpoint.Keeper{States: o.States, Connect: always[state.Record, checkpoint.Engine](e)}
	o.Starter = &start.Starter{
		Checkpoints: o.Checkpoints,
		Installs:    &installs.Keeper{Repo: repo, Activity: o.Guard.Store, Connect: always[state.Record, installs.Engine](e)},
		States:      o.States, Finder: o.Finder, Host: o.Host, Trust: o.Trust, Claims: o.Claims,
		Generator: generator, Stacks: stacks, Links: o.Links, Guard: o.Guard, Events: events,
		Connect: always[state.Record](start.Engine{Facts: e, Images: e, Containers: e, Data: e, Create: e.Create, CreatePart: e.Create}),
	}
	o.Rewinder = &checkpoint.Rewinder{Keeper: o.Checkpoints, Guard: o.Guard, Start: o.Starter.StartAfterRewind}
	o.Remover = &teardown.Remover{
		States: o.States, Finder: o.Finder, Links: o.Links, Host: o.Host, Trust: o.Trust, Claims: o.Claims,
		Guard: o.Guard, CurrentEngine: e.Current, Events: events, Connect: always[state.Record, teardown.Engine](e),
		Disk: &disk.Keeper{Events: events, Connect: always[engine.Endpoint, disk.Engine](e)},
	}
	o.Lister = &inventory.Lister{
		States: o.States, Host: o.Host, Layout: e.Layout, Claims: o.Claims, Stacks: stacks, CurrentEngine: e.Current, Events: events,
		Connect: always[engine.Endpoint, inventory.Engine](e),
	}
	o.Remover.Disk.Sandboxes = o.Lister.AllRecords
	return o
}

// always returns a Connect function that gives the same engine for any target.
func always[Target, E any](e E) func(context.Context, Target) (E, error) {
	return func(context.Context, Target) (E, error) { return e, nil }
}

// TryStart runs a start, and returns the sandbox's record if anything was made.
func (w *World) TryStart(request start.Request) (state.Record, error) {
	request.Engine = Endpoint
	result, err := w.Operations().Starter.Start(w.t.Context(), request)
	if result.Link == nil {
		return state.Record{}, err
	}
	defer result.Link.Close()
	return result.Link.Record(), err
}

// Start is `start -d -y`, which must succeed. mode may be empty.
func (w *World) Start(branch string, mode config.Mode) state.Record {
	w.t.Helper()
	record, err := w.TryStart(start.Request{Branch: branch, Mode: mode, Yes: true})
	assert.NilError(w.t, err)
	return record
}

// Open returns a link to a sandbox, which is closed when the test ends.
func (w *World) Open(branch string) *workspace.Link {
	w.t.Helper()
	ops := w.Operations()
	record, err := ops.Finder.Open(w.t.Context(), branch)
	assert.NilError(w.t, err)
	link := ops.Links.Open(record)
	w.t.Cleanup(link.Close)
	return link
}

// Stop is `stop`, which must succeed.
func (w *World) Stop(branch string) {
	w.t.Helper()
	assert.NilError(w.t, w.Operations().Remover.Stop(w.t.Context(), w.Open(branch), false))
}

// Clean is `clean`.
func (w *World) Clean(branch string, options teardown.Options) error {
	return w.Operations().Remover.Clean(w.t.Context(), branch, options)
}

// Worktree returns a sandbox's worktree on the host.
func (w *World) Worktree(sandbox state.Record) gittest.Dir {
	return gittest.Dir{T: w.t, Path: sandbox.Worktree()}
}

// Inside returns a sandbox's code and private repository, as its workspace sees them.
func (w *World) Inside(sandbox state.Record) gittest.Dir {
	layout := w.Engine.Layout(sandbox, w.Operations().Host.Repo)
	return gittest.Dir{T: w.t, Path: layout.WorkTree, Env: []string{"GIT_DIR=" + layout.GitDir, "GIT_WORK_TREE=" + layout.WorkTree}}
}

// Running returns the sorted names of a sandbox's running services.
func (w *World) Running(sandbox state.Record) (running []string) {
	for _, c := range w.Engine.find(inProject(sandbox.Project)) {
		if c.Running {
			running = append(running, c.Service)
		}
	}
	slices.Sort(running)
	return running
}

// Saved returns the work that is saved for a sandbox.
func (w *World) Saved(sandbox state.Record) []gitsync.Saved {
	w.t.Helper()
	saved, err := gitsync.Archive{Repo: w.Operations().Host.Repo, ID: sandbox.ID}.List(w.t.Context())
	assert.NilError(w.t, err)
	return saved
}

// Events returns the events since the last call of Events or Said.
func (w *World) Events() []event.Event { return w.events.Take() }

// Said returns the notices and output among Events, as a log would show them.
func (w *World) Said() string {
	var said strings.Builder
	log := event.NewPlain(&said)
	for _, e := range w.Events() {
		if _, isStep := e.Body.(event.StepBegan); !isStep {
			log.Emit(e)
		}
	}
	return said.String()
}

// User answers questions from a script. With no Answers at all, nobody is there.
type User struct {
	// Answers are by question id: the index of a choice, Yes or No.
	Answers map[string]int
	// Asked are the ids of the questions so far.
	Asked []string
}

// The answers to a yes-or-no question. No also cancels a choice.
const (
	Yes = 0
	No  = -1
)

// CanAsk reports whether the user has any answers.
func (u *User) CanAsk() bool { return u.Answers != nil }

// Ask gives the scripted answer.
func (u *User) Ask(_ context.Context, q event.Question) (event.Answer, error) {
	u.Asked = append(u.Asked, q.ID)
	choice, known := u.Answers[q.ID]
	switch {
	case !known:
		return event.Answer{}, &event.Unanswered{Question: q}
	case choice == No:
		return event.Answer{}, event.ErrCancelled
	}
	return event.Answer{Choice: choice}, nil
}
