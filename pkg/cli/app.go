package cli

import (
	"context"
	"os"
	"sync"

	"github.com/docker/cli/cli/command"
	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandbox"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/term"
)

// app is what the commands share.
type app struct {
	command.Cli
	console func() *term.Console
}

func newApp(dockerCLI command.Cli) *app {
	return &app{Cli: dockerCLI, console: sync.OnceValue(func() *term.Console {
		options := term.Options{Err: dockerCLI.Err()}
		if dockerCLI.In().IsTerminal() {
			options.In = dockerCLI.In()
		}
		if dockerCLI.Err().IsTerminal() && os.Getenv("TERM") != "dumb" {
			options.Width = func() int {
				_, width := dockerCLI.Err().GetTtySize()
				return int(width)
			}
		}
		return term.New(options)
	})}
}

// events returns the reporter whose events show on the console.
func (a *app) events() event.Reporter {
	dir, _ := os.Getwd() // without it, paths are shown in full
	return event.Reporter{Sink: a.console(), WorkDir: dir}
}

// manager returns the manager of the repository in the working folder. Beside
// an error it returns one with no repository.
func (a *app) manager(ctx context.Context) (*sandbox.Manager, error) {
	m := &sandbox.Manager{Events: a.events(), Asker: a.console(), Engines: &engine.Pool{CLI: a.Cli, Events: a.events()}}
	dir, err := os.Getwd()
	if err == nil {
		m.Repo, err = git.Open(ctx, dir)
	}
	return m, err
}

// withManager adapts a command that works on the repository.
func (a *app) withManager(run func(ctx context.Context, m *sandbox.Manager, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		return interruptible(cmd.Context(), func(ctx context.Context) error {
			m, err := a.manager(ctx)
			if err != nil {
				return err
			}
			return run(ctx, m, args)
		})
	}
}

// withSandbox adapts a command whose first argument is the branch of an existing
// sandbox. run gets the other arguments.
func (a *app) withSandbox(run func(ctx context.Context, s *sandbox.Sandbox, args []string) error) func(*cobra.Command, []string) error {
	return a.withManager(func(ctx context.Context, m *sandbox.Manager, args []string) error {
		s, err := m.Open(ctx, args[0])
		if err != nil {
			return err
		}
		defer s.Close()
		return run(ctx, s, args[1:])
	})
}

// terminal reports whether a process can be given the user's terminal.
func (a *app) terminal() bool { return a.In().IsTerminal() && a.Out().IsTerminal() }

func (a *app) color() bool { return a.Out().IsTerminal() && os.Getenv("NO_COLOR") == "" }
