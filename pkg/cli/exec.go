package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

type execOptions struct {
	service string
	user    string
}

func (a *app) execCommand() *cobra.Command {
	var options execOptions
	cmd := &cobra.Command{
		Use:               "exec [OPTIONS] [BRANCH] -- COMMAND [ARG...]",
		Short:             "Run a command in a sandbox",
		Args:              between(2, unlimited),
		ValidArgsFunction: complete(sandboxes, nil),
		RunE: a.withOperations(func(ctx context.Context, ops *operations, args []string) error {
			return a.execSynced(ctx, ops, args[0], options, args[1:])
		}),
	}
	addExecFlags(cmd, &options)
	return cmd
}

func addExecFlags(cmd *cobra.Command, options *execOptions) {
	cmd.Flags().StringVarP(&options.service, "service", "s", names.Workspace, "Service to run in")
	cmd.Flags().StringVarP(&options.user, "user", "u", "", "Name or UID[:GID] to run as")
	_ = cmd.RegisterFlagCompletionFunc("service", complete(serviceNames))
}

func (a *app) execSynced(ctx context.Context, ops *operations, branch string, options execOptions, command []string) error {
	link, err := ops.openUnchecked(ctx, branch)
	if err != nil {
		return err
	}
	defer link.Close()
	process := a.process(command)
	process.User = options.user
	return childExit(ops.follower.ExecSynced(ctx, link, options.service, process))
}

// process connects a command to the user's terminal if there is one, or else to the streams.
func (a *app) process(command []string) engine.Process {
	process := engine.Process{Args: command, Stdin: a.In(), Stdout: a.Out(), Stderr: a.Err()}
	if a.terminal() {
		process.TTY, process.Env = a.newTTY(), terminalVariables()
	}
	return process
}
