// Package workspace is the link to one sandbox's code: it syncs in and out, saves work, and runs the hooks.
package workspace

import (
	"context"
	"sync/atomic"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/services"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/trust"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/worktree"
)

// Engine is what a Link needs.
type Engine interface {
	Exec(ctx context.Context, containerID string, process engine.Process) error
	ExecUntilInputEnds(ctx context.Context, containerID string, process engine.Process) error
	Environment(ctx context.Context, containerID string) ([]string, error)
	SettingOf(ctx context.Context, containerID string) (engine.Setting, error)
	CopyIn(ctx context.Context, containerID string, files []engine.File) error
	Runs(ctx context.Context, project, program string) (bool, error)
	CoverEngine
	HelperEngine
}

// CoverEngine is what guarding the cover of .git needs besides.
type CoverEngine interface {
	LiveContainers(ctx context.Context, project string) ([]engine.Container, error)
	Events(ctx context.Context, filter engine.EventFilter) <-chan engine.ContainerEvent
	Kill(ctx context.Context, containerID string) error
}

// HelperEngine is what reading a stopped sandbox needs besides.
type HelperEngine interface {
	Volumes(ctx context.Context, project string) ([]string, error)
	HasImage(ctx context.Context, name string) (bool, error)
	StartHelper(ctx context.Context, project string, helper engine.Helper) (containerID string, err error)
	Remove(ctx context.Context, containerID string) error
}

// Linker opens links to the sandboxes of one repository.
type Linker struct {
	States  *state.Store
	Host    *worktree.Host
	Trust   *trust.Ledger
	Stacks  services.Stacks
	Guard   *activity.Guard
	Connect func(context.Context, state.Record) (Engine, error)
	// Layout says where the processes that Engine runs find the code: ContainerLayout, for a real engine.
	Layout func(state.Record, *git.Repo) gitsync.Layout
	Events event.Reporter
}

// Link is an open sandbox. It connects on first use, and the caller must Close it.
type Link struct {
	linker  *Linker
	sandbox *state.Handle
	events  event.Reporter
	syncDir string          // where sync keeps its state
	syncer  *gitsync.Syncer // nil until first used
	early   EarlyExec

	isWatchingCover atomic.Bool
}

// Open returns a link to a sandbox.
func (l *Linker) Open(record state.Record) *Link { return l.OpenHandle(l.States.Handle(record)) }

// OpenHandle is Open for a caller that goes on changing the record.
func (l *Linker) OpenHandle(sandbox *state.Handle) *Link {
	record := sandbox.Record()
	return &Link{linker: l, sandbox: sandbox, events: l.Events.For(record.ID), syncDir: record.Dir()}
}

// Close ends the link's connections, until its next use. The sandbox goes on running.
func (l *Link) Close() {
	if l.syncer != nil {
		l.syncer.Close()
		l.syncer = nil
	}
}

// Record returns the sandbox's record, with any rename that a sync has followed.
func (l *Link) Record() state.Record { return l.sandbox.Record() }

// Events returns the reporter for events about this sandbox.
func (l *Link) Events() event.Reporter { return l.events }

// Stack returns the sandbox's services.
func (l *Link) Stack() services.Stack { return l.linker.Stacks.Of(l.Record()) }

// Tree returns the sandbox's branch and worktree on the host.
func (l *Link) Tree() *worktree.Tree { return l.linker.Host.Tree(l.sandbox) }

// Config returns the configuration that the sandbox was started with.
func (l *Link) Config() (config.Config, error) { return l.linker.Trust.ConfigOf(l.Record()) }

// MarkShell tells other commands that the user has a process in a service, until release is called.
func (l *Link) MarkShell(service string) (release func()) {
	return l.linker.Guard.Store.MarkShell(l.Record().ID, service)
}

// RecordPullRequest keeps the address of the branch's pull request.
func (l *Link) RecordPullRequest(ctx context.Context, url string) error {
	return l.sandbox.Update(ctx, func(record *state.Record) { record.PullRequest = url })
}

// UpdateRecord changes the sandbox's record as it is stored now.
func (l *Link) UpdateRecord(ctx context.Context, change func(*state.Record)) error {
	return l.sandbox.Update(ctx, change)
}

// NoteImages and NoteCaches record what the sandbox uses; see state.Uses.
func (l *Link) NoteImages(ctx context.Context, purpose string, images []string) error {
	return l.sandbox.NoteImages(ctx, purpose, images)
}

func (l *Link) NoteCaches(ctx context.Context, volumes ...string) {
	l.sandbox.NoteCaches(ctx, volumes...)
}

// ReloadRecord takes up what other commands have stored.
func (l *Link) ReloadRecord(ctx context.Context) error {
	return l.sandbox.Update(ctx, func(*state.Record) {})
}

func (l *Link) connect(ctx context.Context) (Engine, error) { return l.linker.Connect(ctx, l.Record()) }
