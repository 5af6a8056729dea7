package gitsync

import (
	"context"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// state is what sync remembers about a sandbox. The pin keeps its objects alive.
type state struct {
	// Base is the last snapshot that the sandbox held and the host took in. It is
	// never the host's own last state: the host's uncommitted files would then
	// look as if the sandbox had deleted them.
	Base     Snapshot          `json:"base"`
	Pending  *move             `json:"pending,omitempty"`
	Next     *move             `json:"next,omitempty"`     // the sandbox's, once the host has made its own
	Mirrored map[string]git.ID `json:"mirrored,omitempty"` // the host's refs as last sent
	Kept     []git.ID          `json:"kept,omitempty"`     // other refs of the sandbox, saved already
	Modules  map[string]git.ID `json:"modules,omitempty"`  // submodule trees as last sent
	Settings string            `json:"settings,omitempty"` // digest of the settings last sent
}

// started reports whether the code has arrived in the sandbox.
func (s *state) started() bool { return s.Base.Index != "" }

// round is one sync in progress.
type round struct {
	*Syncer
	state   state
	host    *hostSide
	sandbox *sandboxSide
	result  *Result
}

func stateFile(dir string) string { return filepath.Join(dir, "sync.json") }

// HasBegun reports whether a private repository was ever made for the sandbox
// whose state is in dir.
func HasBegun(dir string) bool {
	state, _, err := store.Read[state](stateFile(dir))
	return err != nil || state.Settings != ""
}

func (r *round) record() error { return store.Write(stateFile(r.StateDir), r.state) }

// inspect reads the refs of both sides, and makes the private repository if it is missing.
func (r *round) inspect(ctx context.Context) (err error) {
	if r.state, _, err = store.Read[state](stateFile(r.StateDir)); err != nil {
		return err
	}
	var group errgroup.Group
	group.Go(func() error { return r.host.inspect(ctx) })
	group.Go(func() error { return r.sandbox.inspect(ctx) })
	if err := group.Wait(); err != nil {
		return err
	}
	if r.sandbox.fresh {
		// A repository that is gone has not deleted anything on purpose.
		r.state = state{}
		if err := r.record(); err != nil {
			return err
		}
		if err := r.createRepository(ctx); err != nil {
			return err
		}
	}
	return r.sendSettings(ctx)
}

// prepare does what every sync does before it compares the two sides.
func (r *round) prepare(ctx context.Context) error {
	if err := r.resume(ctx); err != nil {
		return err
	}
	if err := r.resumeNext(ctx); err != nil {
		return err
	}
	return r.mirror(ctx)
}

func (r *round) snapshots(ctx context.Context) (host, sandbox Snapshot, err error) {
	var group errgroup.Group
	group.Go(func() (err error) {
		host, err = r.host.snapshot(ctx, !r.Layout.Shared)
		return err
	})
	group.Go(func() (err error) {
		sandbox, err = r.sandbox.snapshot(ctx, !r.Layout.Shared)
		return err
	})
	err = group.Wait()
	r.result.Sandbox = sandbox
	return host, sandbox, err
}

// agree records that the host has taken in what the sandbox holds.
func (r *round) agree(ctx context.Context, base Snapshot) error {
	r.result.Sandbox = base
	if r.state.Base == base {
		return nil
	}
	if err := r.pin(ctx, base); err != nil {
		return err
	}
	r.state.Base = base
	return r.record()
}
