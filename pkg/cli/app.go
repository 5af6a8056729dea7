package cli

import (
	"context"
	"os"
	"sync"
	"sync/atomic"

	"github.com/docker/cli/cli/command"
	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/relay"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/term"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// app is what the commands share.
type app struct {
	command.Cli
	console func() console
	isRaw   atomic.Bool // see readKeysUnseen
	repo    *git.Repo   // see repository
	// relayedBy is set if the command runs for the dashboard or the MCP server; see relayCommand.
	relayedBy relay.Program
}

// console shows the user events and questions.
type console interface {
	event.Sink
	event.Asker
}

func newApp(dockerCLI command.Cli) *app {
	a := &app{Cli: dockerCLI}
	a.console = sync.OnceValue(func() console {
		options := term.Options{Err: consoleWriter{a}}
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
	})
	return a
}

// events returns the reporter whose events show on the console.
func (a *app) events() event.Reporter {
	dir, _ := os.Getwd() // without it, paths are shown in full
	return event.Reporter{Sink: a.console(), WorkDir: dir}
}

// operations returns the operations of the repository in the working folder.
// Beside an error, they have no repository.
func (a *app) operations(ctx context.Context) (*operations, error) {
	repo, err := a.repository(ctx)
	events := a.events()
	ops := wire(repo, &engine.Pool{CLI: a.Cli, Events: events}, events, a.console())
	if err == nil {
		ops.links.CheckGitFiles(ctx)
	}
	return ops, err
}

// repository returns the repository of the working folder, which it opens once.
func (a *app) repository(ctx context.Context) (*git.Repo, error) {
	if a.repo != nil {
		return a.repo, nil
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	repo, err := openRepo(ctx, dir)
	if err == nil {
		a.repo = repo
	}
	return repo, err
}

// openRepo returns the repository that dir is in, and follows no .git that a sandbox could have written.
func openRepo(ctx context.Context, dir string) (*git.Repo, error) {
	return git.Open(ctx, state.TrustedFolder(dir))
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
