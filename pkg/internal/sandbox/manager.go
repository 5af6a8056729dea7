// Package sandbox is the lifecycle and state of sandboxes: start, stop, clean, list.
package sandbox

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// Manager finds and makes the sandboxes of one repository.
type Manager struct {
	Repo    *git.Repo // the main checkout
	Engines *engine.Pool
	Events  event.Reporter
	Asker   event.Asker
}

// Sandbox is one branch's worktree, Compose project, private repository and ports.
type Sandbox struct {
	State
	*Manager
	syncer  *gitsync.Syncer
	syncDir string // of sync's state, if not Dir
}

// Quiet returns a manager for work in the background, which writes only to log.
func (m *Manager) Quiet(log io.Writer) *Manager {
	console := m.Events.ToLog(log)
	return &Manager{Repo: m.Repo, Engines: m.Engines.ForLog(console), Events: console, Asker: event.Nobody{}}
}

func (m *Manager) warn(notice string) { m.Events.Warn("%s", notice) }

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
	return store.Lock(ctx, filepath.Join(cache, "locks", names.Digest(m.Repo.CommonDir, branch)[:16]))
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
		return nil, fmt.Errorf("sandbox %q stays on the engine that it was made on: %w\n%s", s.Branch, err, forgetAdvice(s.Branch))
	}
	return e, err
}

// Dir returns the folder of the sandbox's state.
func (s *Sandbox) Dir() string { return stateDir(s.Repo.CommonDir, s.ID) }

// LogDir returns the folder of the agents' logs.
func (m *Manager) LogDir() string { return filepath.Join(m.Repo.CommonDir, "sandbox", "logs") }

func (s *Sandbox) archive() gitsync.Archive { return gitsync.Archive{Repo: s.Repo, ID: s.ID} }
