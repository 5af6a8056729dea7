// Package services finds a sandbox's containers, runs commands in them and reads their logs.
package services

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"golang.org/x/sync/errgroup"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// Engine is what a Stack needs.
type Engine interface {
	EngineIdentity
	Containers(ctx context.Context, project string) ([]engine.Container, error)
	FirstContainers(ctx context.Context, project string, services []string) []engine.Container
	Exec(ctx context.Context, containerID string, process engine.Process) error
	Stop(ctx context.Context, containerID string) error
	Unpause(ctx context.Context, project string) error
	Logs(ctx context.Context, project string, out io.Writer, options engine.LogOptions) error
	TimedLog(ctx context.Context, containerID string) (string, error)
}

// Stacks gives access to the services of any sandbox.
type Stacks struct {
	Connect func(context.Context, state.Record) (Engine, error)
	Events  event.Reporter
}

// Of returns a sandbox's services.
func (s Stacks) Of(sandbox state.Record) Stack {
	return Stack{sandbox: sandbox, connect: s.Connect, events: s.Events.For(sandbox.ID)}
}

// Stack is the services of one sandbox, whether or not they run.
type Stack struct {
	sandbox state.Record
	connect func(context.Context, state.Record) (Engine, error)
	events  event.Reporter
}

// Check refuses a name that is not one of the sandbox's services.
func (s Stack) Check(services ...string) error {
	for _, name := range services {
		if !slices.Contains(s.sandbox.Services, name) && !slices.Contains(s.sandbox.Optional, name) {
			return fmt.Errorf("sandbox %q has no service %q; its services are %s",
				s.sandbox.Branch, name, strings.Join(s.sandbox.Services, ", "))
		}
	}
	return nil
}

// Containers returns the sandbox's containers. It fails if the sandbox's address now leads to another engine.
func (s Stack) Containers(ctx context.Context) ([]engine.Container, error) {
	_, containers, err := s.list(ctx)
	return containers, err
}

func (s Stack) list(ctx context.Context) (Engine, []engine.Container, error) {
	e, err := s.connect(ctx, s.sandbox)
	if err != nil {
		return nil, nil, err
	}
	containers, err := e.Containers(ctx, s.sandbox.Project)
	if slices.ContainsFunc(containers, func(c engine.Container) bool { return c.Paused }) {
		containers, err = s.listAfterPause(ctx, e)
	}
	if err == nil && len(containers) == 0 && s.sandbox.Problem == nil {
		err = CheckSameEngine(ctx, e, s.sandbox)
	}
	return e, containers, err
}

// ifPlainlyUp returns the first container of each service if all are ready, and else nil. That costs a local engine less than a list.
func (s Stack) ifPlainlyUp(ctx context.Context, e Engine) []engine.Container {
	if s.sandbox.Engine.Remote() {
		return nil
	}
	containers := e.FirstContainers(ctx, s.sandbox.Project, s.sandbox.Services)
	if !AllReady(containers, s.sandbox.Services, s.sandbox.Jobs) {
		return nil
	}
	return containers
}

// Running returns the running container of a service.
func (s Stack) Running(ctx context.Context, service string) (containerID string, err error) {
	_, containerID, err = s.running(ctx, service)
	return containerID, err
}

func (s Stack) running(ctx context.Context, service string) (Engine, string, error) {
	if err := s.Check(service); err != nil {
		return nil, "", err
	}
	e, err := s.connect(ctx, s.sandbox)
	if err != nil {
		return nil, "", err
	}
	if c, running := FindRunning(s.ifPlainlyUp(ctx, e), service); running {
		return e, c.ID, nil
	}
	containers, err := s.Containers(ctx)
	if err != nil {
		return nil, "", err
	}
	if c, running := FindRunning(containers, service); running {
		return e, c.ID, nil
	}
	status := "not running"
	if c, exists := Find(containers, service); exists {
		status += " (" + c.Status + ")"
	}
	command := "start -d " + text.Quote(s.sandbox.Branch)
	if slices.Contains(s.sandbox.Optional, service) {
		command = "compose " + text.Quote(s.sandbox.Branch) + " -- up -d " + service
	}
	return nil, "", fmt.Errorf("service %q of sandbox %q is %s; start it with `docker sandbox %s`", service, s.sandbox.Branch, status, command)
}

// Exec runs a process in a service. A non-zero exit is an *engine.ExitError.
func (s Stack) Exec(ctx context.Context, service string, process engine.Process) error {
	e, containerID, err := s.running(ctx, service)
	if err != nil {
		return err
	}
	return e.Exec(ctx, containerID, process)
}

// ExecIn is Exec in a container that the caller has found.
func (s Stack) ExecIn(ctx context.Context, containerID string, process engine.Process) error {
	e, err := s.connect(ctx, s.sandbox)
	if err != nil {
		return err
	}
	return e.Exec(ctx, containerID, process)
}

// Logs prints the logs of the sandbox's services.
func (s Stack) Logs(ctx context.Context, out io.Writer, options engine.LogOptions) error {
	if err := s.Check(options.Services...); err != nil {
		return err
	}
	e, containers, err := s.list(ctx)
	if err != nil {
		return err
	}
	if len(containers) == 0 {
		return fmt.Errorf("sandbox %q is stopped, and its logs went with its containers; start it with `docker sandbox start -d %s`",
			s.sandbox.Branch, text.Quote(s.sandbox.Branch))
	}
	return e.Logs(ctx, s.sandbox.Project, out, options)
}

// Stop stops some services of a project, and those that share their network.
func (s Stack) Stop(ctx context.Context, generated *types.Project, services []string) error {
	services = project.WithFollowers(generated, services)
	if len(services) == 0 {
		return nil
	}
	e, containers, err := s.list(ctx)
	if err != nil {
		return err
	}
	defer s.events.Step("Stopping services")()
	var group errgroup.Group
	for _, c := range containers {
		if !c.OneOff && slices.Contains(services, c.Service) {
			group.Go(func() error { return e.Stop(ctx, c.ID) })
		}
	}
	return group.Wait()
}

// HasStoppedSince reports whether the workspace has ended since before was listed, as after a clean that was killed.
func (s Stack) HasStoppedSince(ctx context.Context, before []engine.Container) bool {
	now, err := s.Containers(ctx)
	_, ran := FindRunning(before, names.Workspace)
	_, runs := FindRunning(now, names.Workspace)
	return err == nil && ran && !runs
}

// Find returns a container of a service, running or not.
func Find(containers []engine.Container, service string) (_ engine.Container, exists bool) {
	for _, c := range containers {
		if c.Service == service && !c.OneOff {
			return c, true
		}
	}
	return engine.Container{}, false
}

// FindRunning returns a running container of a service.
func FindRunning(containers []engine.Container, service string) (_ engine.Container, running bool) {
	return Find(slices.DeleteFunc(slices.Clone(containers), func(c engine.Container) bool { return !c.Running }), service)
}

// AnyRunning reports whether any of the containers runs.
func AnyRunning(containers []engine.Container) bool {
	return slices.ContainsFunc(containers, func(c engine.Container) bool { return c.Running })
}

// AllReady reports whether every service is ready or, if it is one of jobs, done.
func AllReady(containers []engine.Container, services, jobs []string) bool {
	for _, name := range services {
		isReady := func(c engine.Container) bool {
			return c.Service == name && !c.OneOff && (c.Ready || c.Done && slices.Contains(jobs, name))
		}
		if !slices.ContainsFunc(containers, isReady) {
			return false
		}
	}
	return true
}
