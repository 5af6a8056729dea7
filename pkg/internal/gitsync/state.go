package gitsync

import (
	"context"
	"errors"
	"path/filepath"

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
	Modules  map[string]string `json:"modules,omitempty"`  // digests of the submodules as last sent
	Settings string            `json:"settings,omitempty"` // digest of the settings last sent
	Branch   string            `json:"branch,omitempty"`   // its name in the sandbox, once that has been renamed
	Arrived  bool              `json:"arrived,omitempty"`  // see HasArrivals

	LineEndsChecked bool `json:"lineEndsChecked,omitempty"` // see warnOfCRLF

	Hooks       string   `json:"hooks,omitempty"`       // digest of the host's hooks when last sent
	Marks       string   `json:"marks,omitempty"`       // digest of the marks last sent
	ModuleStamp string   `json:"moduleStamp,omitempty"` // of all submodules when last sent
	Resolutions int64    `json:"resolutions,omitempty"` // time of the newest that rerere was sent
	Named       []string `json:"named,omitempty"`       // see warnOnce
}

// started reports whether the code has arrived in the sandbox.
func (s *state) started() bool { return s.Base.Index != "" }

func stateFile(dir string) string { return filepath.Join(dir, "sync.json") }

// HasBegun reports whether a private repository is known to have been made for the
// sandbox whose state is in dir.
func HasBegun(dir string) bool {
	state, _, err := store.Read[state](stateFile(dir))
	return err != nil || state.Settings != ""
}

// HasArrivals reports whether any sync, by any command, has changed the sandbox's
// code since ClearArrivals.
func HasArrivals(dir string) bool {
	state, _, _ := store.Read[state](stateFile(dir))
	return state.Arrived
}

// ClearArrivals records that the code which has arrived so far is being dealt with.
func ClearArrivals(ctx context.Context, dir string) error {
	if !HasArrivals(dir) {
		return nil
	}
	return updateState(ctx, dir, func(known *state) { known.Arrived = false })
}

// SetAsideNewerState lets this release save the work of a sandbox that a newer one has synced.
func SetAsideNewerState(dir string) (err error) {
	if _, _, readErr := store.Read[state](stateFile(dir)); errors.Is(readErr, store.ErrNewer) {
		_, err = store.SetAside(stateFile(dir))
	}
	return err
}

// updateState leaves a missing or damaged state to the next sync.
func updateState(ctx context.Context, dir string, change func(*state)) error {
	if !HasBegun(dir) {
		return nil
	}
	unlock, err := store.Lock(ctx, lockFile(dir))
	if err != nil {
		return err
	}
	defer unlock()
	known, found, err := store.Read[state](stateFile(dir))
	if errors.Is(err, store.ErrDamaged) {
		return nil
	} else if !found {
		return err
	}
	change(&known)
	return store.Write(stateFile(dir), known)
}

func (r *round) record() error { return store.Write(stateFile(r.StateDir), r.state) }

// recoverBase is for a sandbox that has its code, though the state does not say so. The
// last commit that both sides have is a safe base: all that came later counts as new work.
func (r *round) recoverBase(ctx context.Context) error {
	branch := git.BranchRef(r.Branch)
	host, sandbox := r.host.refs[branch], r.sandbox.refs[branch]
	if r.state.started() || r.state.Pending != nil || r.sandbox.fresh || host == "" || sandbox == "" {
		return nil
	}
	if err := r.sandbox.fetch(ctx, map[git.ID]string{sandbox: "commit"}); err != nil {
		return err
	}
	common, err := r.Repo.MergeBase(ctx, host, sandbox)
	if err != nil || common == "" {
		return err
	}
	base, err := cleanSnapshot(ctx, r.Repo, common)
	if err != nil {
		return err
	}
	return r.agree(ctx, base)
}
