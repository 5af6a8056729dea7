package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandbox"
)

type visitOptions struct {
	service string
	user    string
}

func (a *app) execCommand() *cobra.Command {
	var options visitOptions
	cmd := &cobra.Command{
		Use:               "exec [OPTIONS] BRANCH -- COMMAND [ARG...]",
		Short:             "Run a command in a sandbox",
		Args:              between(2, unlimited),
		ValidArgsFunction: complete(sandboxes, nil),
		RunE: a.withSandbox(func(ctx context.Context, s *sandbox.Sandbox, command []string) error {
			return a.visit(ctx, s, options, command)
		}),
	}
	addVisitFlags(cmd, &options)
	return cmd
}

func addVisitFlags(cmd *cobra.Command, options *visitOptions) {
	cmd.Flags().StringVarP(&options.service, "service", "s", names.Workspace, "Service to run in")
	cmd.Flags().StringVarP(&options.user, "user", "u", "", "Name or UID[:GID] to run as")
	_ = cmd.RegisterFlagCompletionFunc("service", complete(services))
}

func (a *app) visit(ctx context.Context, s *sandbox.Sandbox, options visitOptions, command []string) error {
	process := a.process(command)
	process.User = options.user
	return s.Visit(ctx, options.service, process)
}

// process connects a command to the user's terminal if there is one, or else to the streams.
func (a *app) process(command []string) engine.Process {
	process := engine.Process{Args: command, Stdin: a.In(), Stdout: a.Out(), Stderr: a.Err()}
	if a.terminal() {
		process.TTY = userTTY{in: a.In(), out: a.Out()}
		// Images rarely know the host's own terminal type.
		process.Env = []string{"TERM=xterm-256color", "COLORTERM=" + os.Getenv("COLORTERM")}
	}
	return process
}
