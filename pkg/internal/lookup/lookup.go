// Package lookup finds a branch's sandbox, and brings its record up to date: it follows
// a rename, and rebuilds a record that is missing or damaged.
package lookup

import (
	"context"
	"fmt"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/trust"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/worktree"
)

// Engine is what rebuilding a record needs.
type Engine interface {
	Containers(ctx context.Context, project string) ([]engine.Container, error)
	Volumes(ctx context.Context, project string) ([]string, error)
	Identity(ctx context.Context) (string, error)
	Access(ctx context.Context) (engine.Access, error)
}

// Endpoints names the engines that the user has.
type Endpoints interface {
	Current() engine.Endpoint
	EndpointAt(host string) engine.Endpoint
}

// Finder finds the sandboxes of one repository.
type Finder struct {
	States    *state.Store
	Host      *worktree.Host
	Trust     *trust.Ledger
	Endpoints Endpoints
	Connect   func(context.Context, state.Record) (Engine, error)
	// Preview returns the project that a sandbox would run now.
	Preview func(context.Context, state.Record) (*types.Project, error)
	Events  event.Reporter
}

// NotFoundError means that a branch has no sandbox.
type NotFoundError struct {
	Branch string
	hint   string
}

func (e *NotFoundError) Error() string {
	return fmt.Sprintf("branch %q has no sandbox; start one with `docker sandbox start %s`, or see `docker sandbox list`%s",
		e.Branch, text.Quote(e.Branch), e.hint)
}

// Open returns the record of branch's sandbox, or a *NotFoundError.
func (f *Finder) Open(ctx context.Context, branch string) (state.Record, error) {
	record, found, err := f.States.Find(ctx, branch)
	if err != nil {
		return state.Record{}, err
	}
	if !found {
		return state.Record{}, f.NotFound(ctx, record)
	}
	return f.bringUpToDate(ctx, record)
}

// OpenOrNew is Open for start and clean. For a branch with no sandbox, it returns the record of a new one
// on the engine at home. A sandbox of which nothing is stored may still be on an engine, so it looks there first.
// A record that was found comes beside an error too.
func (f *Finder) OpenOrNew(ctx context.Context, branch string, home engine.Endpoint) (_ state.Record, found bool, _ error) {
	record, found, err := f.States.Find(ctx, branch)
	if err != nil {
		return state.Record{}, false, err
	}
	if !found {
		record.Engine = home
		lastUsed := home
		if location, known := f.States.Locate(record.ID); known {
			lastUsed = f.Endpoints.EndpointAt(location.EngineHost)
		}
		if !f.hasVolumesAt(ctx, record, lastUsed) {
			return record, false, nil
		}
		record.Engine = lastUsed
		record.Problem = f.States.Missing(record.ID)
	}
	record, err = f.bringUpToDate(ctx, record)
	return record, true, err
}

// hasVolumesAt says no for an engine that does not answer: nothing can be removed from there, either.
func (f *Finder) hasVolumesAt(ctx context.Context, record state.Record, endpoint engine.Endpoint) bool {
	record.Engine = endpoint
	e, err := f.Connect(ctx, record)
	if err != nil {
		return false
	}
	volumes, _ := e.Volumes(ctx, record.Project)
	return len(volumes) > 0
}

func (f *Finder) bringUpToDate(ctx context.Context, record state.Record) (state.Record, error) {
	if record.Problem != nil {
		return f.repair(ctx, record)
	}
	return f.States.RecordRename(ctx, record)
}

// NotFound returns the error for a sandbox that does not exist, with a hint at what became of it.
func (f *Finder) NotFound(ctx context.Context, record state.Record) error {
	missing := &NotFoundError{Branch: record.Branch}
	others, _ := f.States.All(ctx)
	archive := gitsync.Archive{Repo: f.States.Repo, ID: record.ID}
	if at := slices.IndexFunc(others, func(other state.Record) bool { return other.WasNamed(record.Branch) }); at >= 0 {
		missing.hint = fmt.Sprintf("\nThe branch of that name was renamed, and its sandbox is now %q", others[at].Branch)
	} else if saved, _ := archive.List(ctx); len(saved) > 0 {
		missing.hint = "\nWork saved from its last one is listed by `git for-each-ref " + archive.Prefix() + "`"
	}
	return missing
}
