package sandbox

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// CheckServices refuses a name that is not one of the sandbox's services.
func (s *Sandbox) CheckServices(names ...string) error {
	for _, name := range names {
		if !slices.Contains(s.Services, name) {
			return fmt.Errorf("sandbox %q has no service %q; its services are %s", s.Branch, name, strings.Join(s.Services, ", "))
		}
	}
	return nil
}

// findContainer returns a running container of a service.
func findContainer(containers []engine.Container, service string) (engine.Container, bool) {
	for _, c := range containers {
		if c.Service == service && c.Running && !c.OneOff {
			return c, true
		}
	}
	return engine.Container{}, false
}

// allReady reports whether every service is ready or, if it is one of jobs, done.
func (s State) allReady(containers []engine.Container, jobs []string) bool {
	return !slices.ContainsFunc(s.Services, func(name string) bool {
		return !slices.ContainsFunc(containers, func(c engine.Container) bool {
			return c.Service == name && !c.OneOff && (c.Ready || c.Done && slices.Contains(jobs, name))
		})
	})
}

func (s *Sandbox) containers(ctx context.Context) (*engine.Engine, []engine.Container, error) {
	e, err := s.Connect(ctx)
	if err != nil {
		return nil, nil, err
	}
	containers, err := e.Containers(ctx, s.Project)
	if err == nil && len(containers) == 0 && s.Problem == nil {
		err = s.checkSameEngine(ctx, e, s.Dir())
	}
	return e, containers, err
}

// Running returns the engine and the running container of a service.
func (s *Sandbox) Running(ctx context.Context, service string) (*engine.Engine, string, error) {
	if err := s.CheckServices(service); err != nil {
		return nil, "", err
	}
	e, containers, err := s.containers(ctx)
	if err != nil {
		return nil, "", err
	}
	c, running := findContainer(containers, service)
	if !running {
		state := "not running"
		if at := slices.IndexFunc(containers, func(c engine.Container) bool { return c.Service == service && !c.OneOff }); at >= 0 {
			state += " (" + containers[at].Status + ")"
		}
		return nil, "", fmt.Errorf("service %q of sandbox %q is %s; start it with `docker sandbox start -d %s`", service, s.Branch, state, text.Quote(s.Branch))
	}
	return e, c.ID, nil
}

// Exec runs a process in a service. A non-zero exit is an *engine.ExitError.
func (s *Sandbox) Exec(ctx context.Context, service string, process engine.Process) error {
	e, id, err := s.Running(ctx, service)
	if err != nil {
		return err
	}
	return e.Exec(ctx, id, process)
}

// Logs prints the logs of the sandbox's services.
func (s *Sandbox) Logs(ctx context.Context, out io.Writer, options engine.LogOptions) error {
	if err := s.CheckServices(options.Services...); err != nil {
		return err
	}
	e, containers, err := s.containers(ctx)
	if err != nil {
		return err
	}
	if len(containers) == 0 {
		return fmt.Errorf("sandbox %q is stopped, and its logs went with its containers; start it with `docker sandbox start -d %s`", s.Branch, text.Quote(s.Branch))
	}
	return e.Logs(ctx, s.Project, out, options)
}
