package cli

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/dashboard"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/detached"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/inventory"
)

func (a *app) uiCommand() *cobra.Command {
	var allRepos bool
	stdout := os.Stdout // before reserveStdout
	cmd := &cobra.Command{
		Use:   "ui [OPTIONS]",
		Short: "Watch and steer all sandboxes on one screen",
		Long: `Watch and steer all sandboxes on one screen.

Those that need you come first. Each key runs one of the other commands, and ? lists the keys.
Agents go on when you quit.`,
		Args:              between(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !a.terminal() || os.Getenv("TERM") == "dumb" {
				return errors.New("the dashboard needs a terminal; `docker sandbox list` prints how the sandboxes stand")
			}
			debug.SetGCPercent(100) // unlike other commands, it stays for hours
			// Bubble Tea sees to the other signals, and ignores a Ctrl-C that is meant for a shell.
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGHUP)
			defer stop()
			repo, err := a.repository(ctx)
			if err != nil && !allRepos {
				return err
			}
			program, err := a.program(cmd)
			if err != nil {
				return err
			}
			options := dashboard.Options{
				AllRepos: allRepos, Run: program.Run, In: os.Stdin, Out: stdout, Err: os.Stderr, NoColor: !a.color(),
				Watch: func(ctx context.Context, events event.Reporter, show func(inventory.Overview)) {
					engines := &engine.Pool{CLI: a.Cli, Events: events}
					wire(repo, engines.ForLog(events), events, event.Nobody{}).lister.Watch(ctx, allRepos, show)
				},
				InTerminal: func(args []string) *exec.Cmd {
					process := exec.Command(program[0], slices.Concat(program[1:], args)...)
					process.Env = detached.Environ()
					return process
				},
			}
			if repo != nil {
				options.Repository = repo.Root
			}
			return dashboard.Run(ctx, options)
		},
	}
	cmd.Flags().BoolVar(&allRepos, "all-repos", false, "Show the sandboxes of every repository")
	return cmd
}
