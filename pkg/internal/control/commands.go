package control

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// Usage lists the forms of the agent's command.
const Usage = `    sandbox ps
    sandbox logs [--tail N] [SERVICE...]
    sandbox restart [--build] [SERVICE...]
    sandbox exec SERVICE COMMAND...
`

// dispatch carries out one call of the agent's command. The agent names
// only services: never a sandbox, a file, a user or an option of the engine.
func (s *Server) dispatch(ctx context.Context, args []string, out io.Writer) error {
	flags := pflag.NewFlagSet("sandbox", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	var command func(selected []string) error
	switch args[0] {
	case "help", "--help", "-h":
		_, err := fmt.Fprint(out, "Usage:\n"+Usage)
		return err
	case "exec":
		return s.exec(ctx, args[1:], out)
	case "ps":
		command = func(selected []string) error { return s.ps(ctx, selected, out) }
	case "logs":
		tail := flags.UintP("tail", "n", 200, "")
		command = func(selected []string) error {
			return s.Sandbox.Stack().Logs(ctx, out, engine.LogOptions{Services: selected, Tail: fmt.Sprint(*tail)})
		}
	case "restart":
		build := flags.Bool("build", false, "")
		command = func(selected []string) error {
			return s.Restarter.Restart(ctx, s.Sandbox.Record(), out, selected, *build)
		}
	default:
		return fmt.Errorf("unknown command %q; the commands are\n%s", args[0], Usage)
	}
	if err := flags.Parse(args[1:]); err != nil {
		return fmt.Errorf("%w; the commands are\n%s", err, Usage)
	}
	selected, err := selectServices(s.Sandbox.Record(), flags.Args())
	if err != nil {
		return err
	}
	return command(selected)
}

// selectServices checks the named services or, for none, returns all that the agent may touch.
func selectServices(record state.Record, named []string) ([]string, error) {
	reachesHost := func(name string) bool { return slices.Contains(record.HostAccess, name) }
	allowed := slices.DeleteFunc(record.AppServices(), reachesHost)
	for _, name := range named {
		if reachesHost(name) {
			return nil, fmt.Errorf("service %q reaches the host, so only the user may touch it", name)
		}
		if !slices.Contains(allowed, name) {
			return nil, fmt.Errorf("%q is not a service that you can reach; those are: %s",
				name, strings.Join(allowed, ", "))
		}
	}
	switch {
	case len(allowed) == 0:
		return nil, errors.New("this sandbox has no service that you can reach")
	case len(named) == 0:
		return allowed, nil
	}
	return named, nil
}

func (s *Server) ps(ctx context.Context, selected []string, out io.Writer) error {
	containers, err := s.Sandbox.Stack().Containers(ctx)
	rows := [][]string{{"SERVICE", "STATUS"}}
	for _, name := range selected {
		for _, c := range containers {
			if c.Service == name && !c.OneOff {
				rows = append(rows, []string{name, c.Status})
			}
		}
	}
	fmt.Fprint(out, text.Table(rows))
	return err
}

func (s *Server) exec(ctx context.Context, args []string, out io.Writer) error {
	if len(args) > 1 && args[1] == "--" {
		args = slices.Delete(args, 1, 2)
	}
	if len(args) < 2 {
		return errors.New("exec takes a service and a command")
	}
	if _, err := selectServices(s.Sandbox.Record(), args[:1]); err != nil {
		return err
	}
	return s.Sandbox.Stack().Exec(ctx, args[0], engine.Process{Args: args[1:], Stdout: out, Stderr: out})
}
