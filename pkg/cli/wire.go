package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/alloc"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/attach"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/checkpoint"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/disk"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/inside"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/installs"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/inventory"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/lookup"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/services"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/teardown"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/trust"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/worktree"
)

// operations are all that can be done with one repository's sandboxes, wired to each other.
// Building them touches neither the disk nor an engine.
type operations struct {
	repo    *git.Repo // nil outside a repository
	events  event.Reporter
	asker   event.Asker
	engines *engine.Pool
	connect services.Connector

	states *state.Store
	host   *worktree.Host
	trust  *trust.Ledger
	guard  *activity.Guard

	finder   *lookup.Finder
	links    *workspace.Linker
	starter  *start.Starter
	remover  *teardown.Remover
	lister   *inventory.Lister
	disk     *disk.Keeper
	inside   *inside.Restarter
	follower *attach.Follower

	checkpoints *checkpoint.Keeper
	rewinder    *checkpoint.Rewinder
}

func newStore(repo *git.Repo, events event.Reporter) *state.Store {
	return &state.Store{Repo: repo, Events: events, Locate: alloc.Locate}
}

func wire(repo *git.Repo, engines *engine.Pool, events event.Reporter, asker event.Asker) *operations {
	o := &operations{repo: repo, events: events, asker: asker, engines: engines, connect: services.Connector{Engines: engines}}
	// Each operation has its own interface for the engine, so each needs its own function to return it.
	connect := o.connect.Connect

	o.states = newStore(repo, events)
	o.host = &worktree.Host{Repo: repo, States: o.states, Events: events, Asker: asker}
	o.trust = &trust.Ledger{Repo: repo, Events: events, Asker: asker}
	o.guard = &activity.Guard{Asker: asker, Events: events}
	if repo != nil {
		o.guard.Store = activity.In(repo.CommonDir)
	}
	claims := &alloc.Registry{States: o.states, Containers: o.currentContainers, Events: events}
	generator := &start.Generator{Repo: repo, Trust: o.trust}
	stacks := services.Stacks{
		Events:  events,
		Connect: func(ctx context.Context, r state.Record) (services.Engine, error) { return connect(ctx, r) },
	}

	o.finder = &lookup.Finder{
		States: o.states, Host: o.host, Trust: o.trust, Endpoints: engines, Preview: generator.Preview, Events: events,
		Connect: func(ctx context.Context, r state.Record) (lookup.Engine, error) { return connect(ctx, r) },
	}
	o.links = &workspace.Linker{
		States: o.states, Host: o.host, Trust: o.trust, Stacks: stacks, Layout: workspace.ContainerLayout,
		Guard: o.guard, Events: events,
		Connect: func(ctx context.Context, r state.Record) (workspace.Engine, error) { return connect(ctx, r) },
	}
	o.checkpoints = &checkpoint.Keeper{
		States:  o.states,
		Connect: func(ctx context.Context, r state.Record) (checkpoint.Engine, error) { return connect(ctx, r) },
	}
	saved := &installs.Keeper{
		Repo: repo, Activity: o.guard.Store,
		Connect: func(ctx context.Context, r state.Record) (installs.Engine, error) { return connect(ctx, r) },
	}
	o.disk = &disk.Keeper{
		Events:    events,
		Sandboxes: func(ctx context.Context) ([]state.Record, error) { return o.lister.AllRecords(ctx) },
		Connect:   func(ctx context.Context, at engine.Endpoint) (disk.Engine, error) { return engines.Connect(ctx, at) },
	}
	o.starter = &start.Starter{
		States: o.states, Finder: o.finder, Host: o.host, Trust: o.trust, Claims: claims,
		Generator: generator, Stacks: stacks, Links: o.links, Guard: o.guard, Checkpoints: o.checkpoints,
		Installs: saved, Events: events,
		Connect: func(ctx context.Context, r state.Record) (start.Engine, error) {
			e, err := connect(ctx, r)
			return start.EngineOf(e), err
		},
	}
	o.rewinder = &checkpoint.Rewinder{Keeper: o.checkpoints, Guard: o.guard, Start: o.starter.StartAfterRewind}
	o.remover = &teardown.Remover{
		States: o.states, Finder: o.finder, Links: o.links, Host: o.host, Trust: o.trust, Claims: claims,
		Guard: o.guard, Disk: o.disk, CurrentEngine: engines.Current, Events: events,
		Connect: func(ctx context.Context, r state.Record) (teardown.Engine, error) { return connect(ctx, r) },
	}
	o.lister = &inventory.Lister{
		States: o.states, Host: o.host, Layout: workspace.ContainerLayout, Claims: claims, Stacks: stacks,
		CurrentEngine: engines.Current, Events: events,
		Connect: func(ctx context.Context, at engine.Endpoint) (inventory.Engine, error) {
			return engines.Connect(ctx, at)
		},
	}
	o.inside = &inside.Restarter{States: o.states, ForLog: o.restartTools}
	o.follower = &attach.Follower{
		Restarter: o.inside,
		Connect:   func(ctx context.Context, r state.Record) (attach.Engine, error) { return connect(ctx, r) },
	}
	return o
}

// forLog returns the same operations for work in the background: they write only to log, and ask nothing.
func (o *operations) forLog(log io.Writer) *operations {
	events := o.events.ToLog(log)
	return wire(o.repo, o.engines.ForLog(events), events, event.Nobody{})
}

// observedBy returns the same operations, with their events going to observer too.
func (o *operations) observedBy(observer event.Sink) *operations {
	return wire(o.repo, o.engines, o.events.AlsoTo(observer), o.asker)
}

// agentsOf returns a sandbox's id and the records of its agents, of which there is at least one.
// An issue of a batch has a record before its sandbox, and after it.
func (o *operations) agentsOf(ctx context.Context, branch string) (id string, _ []activity.Record, _ error) {
	sandbox, found, err := o.states.Find(ctx, branch)
	records := o.guard.Store.Of(sandbox.ID)
	if found {
		records = o.guard.Store.OfExisting(sandbox.ID)
	}
	switch {
	case err != nil || len(records) > 0:
		return sandbox.ID, records, err
	case !found:
		return "", nil, o.finder.NotFound(ctx, sandbox)
	}
	return "", nil, fmt.Errorf("no agent has worked in sandbox %q; start one with `docker sandbox claude %[2]s` or `docker sandbox run %[2]s`",
		branch, text.Quote(branch))
}

// open returns a link to the sandbox of branch, which the caller must Close.
func (o *operations) open(ctx context.Context, branch string) (*workspace.Link, error) {
	link, err := o.openUnchecked(ctx, branch)
	if err == nil {
		link.CheckCover(ctx)
	}
	return link, err
}

// openUnchecked is open for a caller that checks the cover of .git itself.
func (o *operations) openUnchecked(ctx context.Context, branch string) (*workspace.Link, error) {
	record, err := o.finder.Open(ctx, branch)
	if err != nil {
		return nil, err
	}
	return o.links.Open(record), nil
}

func (o *operations) restartTools(log io.Writer) inside.Tools {
	logged := o.forLog(log)
	return inside.Tools{
		Open: logged.open,
		Connect: func(ctx context.Context, r state.Record) (inside.Engine, error) {
			return logged.connect.Connect(ctx, r)
		},
	}
}

func (o *operations) currentContainers(ctx context.Context) ([]engine.Container, error) {
	e, err := o.engines.Connect(ctx, o.engines.Current())
	if err != nil {
		return nil, err
	}
	return e.AllContainers(ctx)
}
