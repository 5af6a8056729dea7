// Package launcher runs one coding agent in a container beside a sandbox's workspace.
// It provides the agent's image, its login or keys, and a briefing on where it is.
package launcher

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/attach"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/checkpoint"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/control"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/pathguard"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/secret"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/trust"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// Engine is what a session asks of the sandbox's engine.
type Engine interface {
	ImageBuilder
	control.Engine
	Environment(ctx context.Context, containerID string) ([]string, error)
	EnsureSharedVolume(ctx context.Context, name string) error
	ReadVolume(ctx context.Context, files engine.VolumeFiles) (map[string][]byte, error)
	Run(ctx context.Context, container engine.OneOff) error
	Remove(ctx context.Context, containerID string) error
}

// Launcher readies agents in the sandboxes of one repository.
type Launcher struct {
	Trust   *trust.Ledger
	Starter *start.Starter
	Connect func(context.Context, state.Record) (Engine, error)
	// ConnectPinner returns the same engine as Connect, for keeping the workspace's binds inside the worktree.
	ConnectPinner func(context.Context, state.Record) (pathguard.Engine, error)
	Follower      *attach.Follower
	Restarter     control.Restarter
	Logins        *Logins
	// Keys, if set, take the place of the agent's host variables and of any login. They stay out of the sandbox.
	Keys agent.Variables
}

// Choice is the agent that the user asked for. An empty field means the configured one.
type Choice struct {
	Name  string
	Model string
}

// Choose returns the chosen agent, if it can keep to maxCost. A maxCost of 0 is no limit.
func (l *Launcher) Choose(choice Choice, maxCost float64) (*agent.Adapter, error) {
	cfg, err := l.Trust.Config()
	if err != nil {
		return nil, err
	}
	chosen, err := agent.Choose(cfg.Agent, choice.Name, choice.Model)
	if err != nil {
		return nil, err
	}
	if maxCost > 0 && !chosen.ReportsCost() {
		return nil, fmt.Errorf("%s does not report its cost, so --max-cost could not be kept; "+
			"use --timeout or --iterations", chosen.Name())
	}
	return chosen, nil
}

// Start brings up a sandbox if it is not running, and readies the agent in it.
// The caller must close the session's Link.
func (l *Launcher) Start(ctx context.Context, chosen *agent.Adapter, request start.Request) (*Session, error) {
	link, err := l.startSandbox(ctx, request)
	if err != nil {
		return nil, err
	}
	session, err := l.Open(ctx, chosen, link, request.Build)
	if err != nil {
		link.Close()
	}
	return session, err
}

// Prepare does the part of Start that may ask questions or take long: it brings up the sandbox, and makes the
// agent's image. The caller must close the link.
func (l *Launcher) Prepare(ctx context.Context, chosen *agent.Adapter, request start.Request) (*workspace.Link, error) {
	link, err := l.startSandbox(ctx, request)
	if err != nil {
		return nil, err
	}
	if _, err := l.withImage(ctx, chosen, link, request.Build); err != nil {
		link.Close()
		return nil, err
	}
	return link, nil
}

func (l *Launcher) startSandbox(ctx context.Context, request start.Request) (*workspace.Link, error) {
	request.KeepRunning = request.Port == 0
	result, err := l.Starter.Start(ctx, request)
	if err != nil && result.Link != nil {
		result.Link.Close()
	}
	return result.Link, err
}

// withImage returns a session that has no credentials yet.
func (l *Launcher) withImage(
	ctx context.Context, chosen *agent.Adapter, link *workspace.Link, reinstall bool,
) (_ *Session, err error) {
	s := &Session{Agent: chosen, Link: link, events: link.Events(), follower: l.Follower, restarter: l.Restarter}
	if s.config, err = link.Config(); err != nil {
		return nil, err
	}
	s.checkpoints = &checkpoint.Automatic{Keeper: l.Starter.Checkpoints, Link: link, Settings: s.config.Checkpoints}
	if s.workspace, err = link.Stack().Running(ctx, names.Workspace); err != nil {
		return nil, err
	}
	if s.engine, err = l.Connect(ctx, link.Record()); err != nil {
		return nil, err
	}
	layer := layerOptions{
		base: link.Record().Image, platform: link.Record().Platform, musl: s.isAlpine(ctx),
		config: s.config, fresh: reinstall,
	}
	if s.image, err = ensureImage(ctx, s.engine, chosen, layer); err != nil || chosen.IsCustom() {
		return s, err
	}
	return s, link.NoteImages(ctx, chosen.Name(), []string{s.image})
}

// removeAbandoned ends the agents of processes that were killed, which would otherwise work on for some seconds.
func (l *Launcher) removeAbandoned(ctx context.Context, s *Session) error {
	containers, err := s.Link.Stack().Containers(ctx)
	for _, abandoned := range l.Starter.Guard.Store.Abandoned(s.Link.Record().ID, containers) {
		err = errors.Join(err, s.engine.Remove(ctx, abandoned.ID))
	}
	return err
}

// Open readies the agent in a running sandbox. With reinstall, its image is built anew.
func (l *Launcher) Open(ctx context.Context, chosen *agent.Adapter, link *workspace.Link, reinstall bool) (*Session, error) {
	s, err := l.withImage(ctx, chosen, link, reinstall)
	if err != nil {
		return nil, err
	}
	if err := l.removeAbandoned(ctx, s); err != nil {
		return nil, err
	}
	record := link.Record()
	if s.pinner, err = l.ConnectPinner(ctx, record); err != nil {
		return nil, err
	}
	environment, err := s.engine.Environment(ctx, s.workspace)
	if err != nil {
		return nil, err
	}
	s.repository = l.Trust.Repo.Root
	s.readAccountFiles(ctx)
	s.warnOfExposedKeys()
	s.warnOfMovedFolder(agent.ParseVariables(environment))
	s.zone = time.Local
	if own, hasOwn := agent.ParseVariables(environment)["TZ"]; hasOwn {
		s.zone, _ = time.LoadLocation(own)
	}
	s.briefing = briefing(record, environment)
	if err := s.chooseCredentials(ctx, l.Logins, l.Keys, agent.ParseVariables(environment)); err != nil {
		return nil, err
	}
	return s, nil
}

// Secrets returns the values to hide in text that an agent wrote in a sandbox, which need not be running.
func (l *Launcher) Secrets(ctx context.Context, link *workspace.Link) (secret.Set, error) {
	cfg, err := link.Config()
	if err != nil {
		return secret.Set{}, err
	}
	var environment []string
	if container, notRunning := link.Stack().Running(ctx, names.Workspace); notRunning == nil {
		e, err := l.Connect(ctx, link.Record())
		if err != nil {
			return secret.Set{}, err
		}
		if environment, err = e.Environment(ctx, container); err != nil {
			return secret.Set{}, err
		}
	}
	return secret.NewSet(agent.SecretValues(cfg.Env, agent.ParseVariables(environment))...), nil
}
