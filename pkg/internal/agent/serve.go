package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

const sandboxUsage = `    sandbox ps
    sandbox logs [--tail N] [SERVICE...]
    sandbox restart [--build] [SERVICE...]
    sandbox exec SERVICE COMMAND...
`

// serve carries out one call of the agent's `sandbox` command. The agent names
// only services: never a sandbox, a file, a user or an option of the engine.
func (s *Session) serve(ctx context.Context, args []string, out io.Writer) error {
	flags := pflag.NewFlagSet("sandbox", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	var run func(services []string) error
	switch args[0] {
	case "help", "--help", "-h":
		_, err := fmt.Fprint(out, "Usage:\n"+sandboxUsage)
		return err
	case "exec":
		return s.serveExec(ctx, args[1:], out)
	case "ps":
		run = func(services []string) error { return s.servePs(ctx, services, out) }
	case "logs":
		last := flags.UintP("tail", "n", 200, "")
		run = func(services []string) error {
			return s.Sandbox.Logs(ctx, out, engine.LogOptions{Services: services, Tail: fmt.Sprint(*last)})
		}
	case "restart":
		build := flags.Bool("build", false, "")
		run = func(services []string) error { return s.Sandbox.RestartFromInside(ctx, out, services, *build) }
	default:
		return fmt.Errorf("unknown command %q; the commands are\n%s", args[0], sandboxUsage)
	}
	if err := flags.Parse(args[1:]); err != nil {
		return fmt.Errorf("%w; the commands are\n%s", err, sandboxUsage)
	}
	services, err := s.reachable(flags.Args())
	if err != nil {
		return err
	}
	return run(services)
}

// reachable checks the named services or, for none, returns all that the agent may touch.
func (s *Session) reachable(names []string) ([]string, error) {
	allowed := slices.DeleteFunc(s.Sandbox.AppServices(), func(name string) bool { return slices.Contains(s.Sandbox.Shared, name) })
	for _, name := range names {
		if slices.Contains(s.Sandbox.Shared, name) {
			return nil, fmt.Errorf("service %q reaches the host, so only the user may touch it", name)
		} else if !slices.Contains(allowed, name) {
			return nil, fmt.Errorf("%q is not a service that you can reach; those are: %s", name, strings.Join(allowed, ", "))
		}
	}
	if len(allowed) == 0 {
		return nil, errors.New("this sandbox has no service that you can reach")
	} else if len(names) == 0 {
		return allowed, nil
	}
	return names, nil
}

func (s *Session) servePs(ctx context.Context, services []string, out io.Writer) error {
	containers, err := s.engine.Containers(ctx, s.Sandbox.Project)
	rows := [][]string{{"SERVICE", "STATUS"}}
	for _, name := range services {
		for _, c := range containers {
			if c.Service == name && !c.OneOff {
				rows = append(rows, []string{name, c.Status})
			}
		}
	}
	fmt.Fprint(out, text.Table(rows))
	return err
}

func (s *Session) serveExec(ctx context.Context, args []string, out io.Writer) error {
	if len(args) > 1 && args[1] == "--" {
		args = slices.Delete(args, 1, 2)
	}
	if len(args) < 2 {
		return errors.New("exec takes a service and a command")
	}
	if _, err := s.reachable(args[:1]); err != nil {
		return err
	}
	return s.Sandbox.Exec(ctx, args[0], engine.Process{Args: args[1:], Stdout: out, Stderr: out})
}
