package cli

import (
	"context"
	"os"
	"strconv"
	"sync"

	"github.com/docker/cli/cli/command"
	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandbox"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/term"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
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

// operations returns the operations of the repository in the working folder.
// Beside an error, they have no repository.
func (a *app) operations(ctx context.Context) (*operations, error) {
	var repo *git.Repo
	dir, err := os.Getwd()
	if err == nil {
		repo, err = git.Open(ctx, dir)
	}
	events := a.events()
	return wire(repo, &engine.Pool{CLI: a.Cli, Events: events}, events, a.console()), err
}

// withOperations adapts a command that works on the repository.
func (a *app) withOperations(run func(ctx context.Context, ops *operations, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		return interruptible(cmd.Context(), func(ctx context.Context) error {
			ops, err := a.operations(ctx)
			if err != nil {
				return err
			}
			return run(ctx, ops, args)
		})
	}
}

// sandboxCommand is a command on one sandbox. args are those after the branch.
type sandboxCommand func(ctx context.Context, ops *operations, link *workspace.Link, args []string) error

// withSandbox adapts a command whose first argument is the branch of an existing sandbox.
func (a *app) withSandbox(run sandboxCommand) func(*cobra.Command, []string) error {
	return a.withOperations(func(ctx context.Context, ops *operations, args []string) error {
		link, err := ops.open(ctx, args[0])
		if err != nil {
			return err
		}
		defer link.Close()
		return run(ctx, ops, link, args[1:])
	})
}

// terminal reports whether a process can be given the user's terminal.
func (a *app) terminal() bool { return a.In().IsTerminal() && a.Out().IsTerminal() }

func (a *app) color() bool { return a.Out().IsTerminal() && os.Getenv("NO_COLOR") == "" }

func addManagerStartFlags(cmd *cobra.Command, options *sandbox.StartOptions) {
	flags := cmd.Flags()
	flags.BoolVarP(&options.Yes, "yes", "y", false, "Take the safe answer to each question")
	choiceFlag(cmd, &options.Use, "use", "Version of the branch to use", "local", "remote")
	flags.StringVar(&options.From, "from", "", "Start a new branch here, and not at the base")
	flags.BoolVar(&options.NoFetch, "no-fetch", false, "Do not fetch before looking for the branch")
	flags.Uint16Var(&options.Port, "port", 0, "Publish the nREPL on exactly this port")
	choiceFlag(cmd, &options.Mode, "mode", "How the code gets in", "mount", "copy")
	flags.BoolVar(&options.Build, "build", false, "Build images even if they exist")
	flags.StringVar(&options.DataFrom, "data-from", "", "Begin with a copy of this sandbox's data, or for . your own stack's")
	flags.StringSliceVar(&options.Share, "share", nil, "Let this service reach the host")
	flags.BoolVar(&options.BranchDefinition, "branch-definition", false, "Show how the branch's sandbox.yaml and Compose files differ, and use them")
	flags.BoolFunc("original-ports", "Publish on the Compose file's own ports, until this is set to false", func(value string) error {
		original, err := strconv.ParseBool(value)
		options.OriginalPorts = &original
		return err
	})
	_ = cmd.RegisterFlagCompletionFunc("data-from", complete(sandboxes))
	_ = cmd.RegisterFlagCompletionFunc("from", complete(branches))
}

func (a *app) withManagerSandbox(run func(ctx context.Context, s *sandbox.Sandbox, args []string) error) func(*cobra.Command, []string) error {
	return a.withManager(func(ctx context.Context, m *sandbox.Manager, args []string) error {
		s, err := m.Open(ctx, args[0])
		if err != nil {
			return err
		}
		defer s.Close()
		return run(ctx, s, args[1:])
	})
}
