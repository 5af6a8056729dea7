// Package sandbox is the lifecycle and state of sandboxes: start, stop, clean, list.
package sandbox

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/ui"
)

// Manager finds and makes the sandboxes of one repository.
type Manager struct {
	Repo    *git.Repo // the main checkout
	Engines *engine.Pool
	Console *ui.Console
}

// Sandbox is one branch's worktree, Compose project, private repository and ports.
type Sandbox struct {
	State
	*Manager
	// Arrived means that Start brought in new commits, for which no hook has run.
	Arrived bool
	syncer  *gitsync.Syncer
}

// NotFoundError means that a branch has no sandbox.
type NotFoundError struct {
	Branch string
	hint   string
}

func (e *NotFoundError) Error() string {
	return fmt.Sprintf("branch %q has no sandbox; start one with `docker sandbox start %s`, or see `docker sandbox list`%s", e.Branch, ui.Quote(e.Branch), e.hint)
}

// Open returns the sandbox of branch, which the caller must Close.
func (m *Manager) Open(ctx context.Context, branch string) (*Sandbox, error) {
	s, found, err := m.find(branch)
	if err != nil || found {
		return s, err
	}
	missing := &NotFoundError{Branch: branch}
	if saved, _ := s.archive().List(ctx); len(saved) > 0 {
		missing.hint = "\nWork saved from its last one is listed by `git for-each-ref " + s.archive().Prefix() + "`"
	}
	return nil, missing
}

// find returns the sandbox of branch, or else what a new one would be called.
func (m *Manager) find(branch string) (_ *Sandbox, found bool, _ error) {
	states, err := readStates(m.Repo.CommonDir, project.IDPrefix(branch))
	if err != nil {
		return nil, false, err
	}
	for _, state := range states {
		if state.Branch == branch {
			return &Sandbox{State: state, Manager: m}, true, nil
		}
	}
	id := project.ID(m.Repo.Root, branch)
	return &Sandbox{Manager: m, State: State{
		ID: id, Branch: branch, Project: project.Name(m.Repo.Root, id), Folder: git.WorktreesDir + "/" + branch, Engine: m.Engines.Current(),
		IncludesDue: true, PostSyncInDue: true, PostCreateDue: true,
	}}, false, nil
}

// Quiet returns a manager for work in the background, which writes only to log.
func (m *Manager) Quiet(log io.Writer) *Manager {
	console := ui.New(ui.Options{Err: log})
	return &Manager{Repo: m.Repo, Engines: m.Engines.Quiet(console), Console: console}
}

// HasTraces reports whether branch has a sandbox, even a half-removed one.
func (m *Manager) HasTraces(branch string) bool {
	_, found, _ := m.find(branch)
	return found
}

// States returns the repository's sandboxes, without asking any engine.
func (m *Manager) States() ([]State, error) { return readStates(m.Repo.CommonDir, "") }

// Config reads sandbox.yaml from the main checkout. It fails while that holds a
// change to the definition that came from a sandbox and is not approved.
func (m *Manager) Config() (config.Config, error) {
	if err := m.checkTrust(); err != nil {
		return config.Config{}, err
	}
	return config.Load(m.Repo.Root)
}

// lock serialises the changes to one branch's sandbox or, for "", to the
// repository's refs and list of worktrees.
func (m *Manager) lock(ctx context.Context, branch string) (unlock func(), err error) {
	cache, err := store.CacheDir()
	if err != nil {
		return nil, err
	}
	defer m.Console.Step("Waiting for another command")()
	return store.Lock(ctx, filepath.Join(cache, "locks", project.Digest(m.Repo.CommonDir, branch)[:16]))
}

// Close ends the sandbox's connections. The sandbox itself goes on running.
func (s *Sandbox) Close() {
	if s.syncer != nil {
		s.syncer.Close()
		s.syncer = nil
	}
}

// Worktree returns the path of the branch's worktree.
func (s *Sandbox) Worktree() string { return s.worktreeIn(s.Repo.Root) }

// Connect returns the engine that the sandbox was made on.
func (s *Sandbox) Connect(ctx context.Context) (*engine.Engine, error) {
	e, err := s.Engines.Connect(ctx, s.Engine)
	if err != nil && s.Engine.Host != s.Engines.Current().Host {
		return nil, fmt.Errorf("sandbox %q stays on the engine that it was made on; if that is gone for good, run `docker sandbox clean --force %s`: %w", s.Branch, ui.Quote(s.Branch), err)
	}
	return e, err
}

// Dir returns the folder of the sandbox's state.
func (s *Sandbox) Dir() string { return stateDir(s.Repo.CommonDir, s.ID) }

// LogDir returns the folder of the agents' logs.
func (m *Manager) LogDir() string { return filepath.Join(m.Repo.CommonDir, "sandbox", "logs") }

func (s *Sandbox) record() error { return store.Write(stateFile(s.Repo.CommonDir, s.ID), s.State) }

func (s *Sandbox) archive() gitsync.Archive { return gitsync.Archive{Repo: s.Repo, ID: s.ID} }
