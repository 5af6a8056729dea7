package cli

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

func (a *app) logsCommand() *cobra.Command {
	var follow, noFollow bool
	var tail string
	cmd := &cobra.Command{
		Use:               "logs [OPTIONS] BRANCH [SERVICE...]",
		Short:             "Follow the logs of a sandbox's services",
		Args:              between(1, unlimited),
		ValidArgsFunction: complete(sandboxes, serviceNames),
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if _, err := strconv.ParseUint(tail, 10, 31); err != nil && tail != "all" {
				return usage(cmd, "--tail takes a number or \"all\", not %q", tail)
			}
			return nil
		},
		RunE: a.withSandbox(func(ctx context.Context, _ *operations, link *workspace.Link, services []string) error {
			return link.Stack().Logs(ctx, a.Out(), engine.LogOptions{Services: services, Follow: follow && !noFollow, Tail: tail, Color: a.color()})
		}),
	}
	flags := cmd.Flags()
	flags.BoolVarP(&follow, "follow", "f", true, "Keep printing new lines")
	flags.BoolVar(&noFollow, "no-follow", false, "Print the logs so far, and exit")
	flags.StringVarP(&tail, "tail", "n", "all", "Start this many lines from the end")
	return cmd
}
