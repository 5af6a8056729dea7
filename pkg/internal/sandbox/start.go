package sandbox

import (
	"cmp"
	"context"
	"fmt"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// StartOptions are the flags of start.
type StartOptions struct {
	Yes              bool
	Use              Side
	From             string
	NoFetch          bool
	Port             uint16
	Mode             config.Mode
	Build            bool
	DataFrom         string
	Share            []string
	BranchDefinition bool
	// KeepRunning leaves a running sandbox as it is, even if its definition has
	// changed, since someone else may be at work in it. New guards do apply.
	KeepRunning bool
	// Temporary makes a new branch at From, whatever the remote has, that goes with the sandbox.
	Temporary bool
	// OriginalPorts is nil to leave the choice as it is.
	OriginalPorts *bool

	restart []string // services
}

// Start makes the sandbox of branch, or whatever of it is missing, and returns
// when every service is ready. Once anything has been made, the sandbox is
// returned even beside an error, and the caller must Close it.
func (m *Manager) Start(ctx context.Context, branch string, options StartOptions) (*Sandbox, error) {
	if err := m.Repo.CheckBranchName(ctx, branch); err != nil {
		return nil, err
	}
	if options.BranchDefinition {
		if err := m.approveSyncedDefinition(ctx); err != nil {
			return nil, err
		}
	}
	unlock, err := m.lock(ctx, branch)
	if err != nil {
		return nil, err
	}
	defer unlock()
	s, found, err := m.openOrNew(ctx, branch)
	if err != nil {
		return nil, err
	}
	s.Temporary = s.Temporary || options.Temporary
	l := &launch{Sandbox: s, options: options, isNew: !found}
	if l.config, err = s.Config(); err != nil {
		return nil, err
	}
	if found && options.KeepRunning && !options.Build && !options.BranchDefinition && options.DataFrom == "" && options.OriginalPorts == nil && cmp.Or(options.Mode, s.Mode) == s.Mode {
		if running, err := l.rejoin(ctx); running || err != nil {
			return s, err
		}
	}
	if err := l.plan(ctx); err != nil {
		return nil, err
	}
	return s, l.applyAvoidingBusyPorts(ctx)
}

// rejoin reports whether the sandbox is up and, if so, only refreshes its code.
func (l *launch) rejoin(ctx context.Context) (running bool, err error) {
	e, containers, err := l.containers(ctx)
	if err != nil {
		return false, err
	}
	workspace, running := findContainer(containers, names.Workspace)
	if !running || l.Applied == "" || l.Guards != guards(l.config) || !l.allReady(containers, l.Jobs) {
		return false, nil
	}
	if worktree, err := l.openWorktree(ctx); worktree == nil {
		return false, err
	}
	l.engine = e
	if err := l.deliverCode(ctx, workspace.ID); err != nil {
		return true, err
	}
	return true, l.runDueHooks(ctx, l.config.Hooks)
}

// guards returns a digest of the settings that must not wait for a later start.
func guards(cfg config.Config) string {
	if cfg.Network.Allow == nil && cfg.Limits == (config.Limits{}) {
		return ""
	}
	return names.Digest(fmt.Sprint(cfg.Network.Allow, cfg.Limits))[:16]
}
