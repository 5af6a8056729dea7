package cli

import (
	"context"
	"fmt"
	"strconv"

	"github.com/docker/cli/cli/command/formatter/tabwriter"
	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

func (a *app) startCommand() *cobra.Command {
	var request start.Request
	var detach bool
	cmd := &cobra.Command{
		Use:   "start [OPTIONS] BRANCH",
		Short: "Start a branch's sandbox, making the branch and its worktree if needed",
		Long: `Start a branch's sandbox, making the branch and its worktree if needed.

Without -d it streams the services' logs, and Ctrl-C stops the sandbox.`,
		Args:              between(1, 1),
		ValidArgsFunction: complete(branches, nil),
		RunE: a.withOperations(func(ctx context.Context, ops *operations, args []string) error {
			request.Branch, request.Engine = args[0], ops.engines.Current()
			started, err := ops.starter.Start(ctx, request)
			link := started.Link
			if link == nil {
				return err
			}
			defer link.Close()
			if err == nil {
				err = a.printReady(link.Record())
			}
			if detach {
				return err
			}
			if err == nil {
				ops.events.Say("Streaming logs. Ctrl-C stops the sandbox.")
				err = ops.follower.WhileAttached(ctx, link, func() error {
					return link.Stack().Logs(ctx, a.Out(), engine.LogOptions{Follow: true, Tail: "200", Color: a.color()})
				})
			}
			if ctx.Err() == nil {
				return err
			}
			return a.stop(context.WithoutCancel(ctx), ops, link)
		}),
	}
	cmd.Flags().BoolVarP(&detach, "detach", "d", false, "Return when every service is ready")
	addStartFlags(cmd, &request)
	return cmd
}

func addStartFlags(cmd *cobra.Command, request *start.Request) {
	flags := cmd.Flags()
	flags.BoolVarP(&request.Yes, "yes", "y", false, "Take the safe answer to each question")
	choiceFlag(cmd, &request.Use, "use", "Version of the branch to use", "local", "remote")
	flags.StringVar(&request.From, "from", "", "Start a new branch here, and not at the base")
	flags.BoolVar(&request.NoFetch, "no-fetch", false, "Do not fetch before looking for the branch")
	flags.Uint16Var(&request.Port, "port", 0, "Publish the nREPL on exactly this port")
	choiceFlag(cmd, &request.Mode, "mode", "How the code gets in", "mount", "copy")
	flags.BoolVar(&request.Build, "build", false, "Build images even if they exist")
	flags.StringVar(&request.DataFrom, "data-from", "", "Begin with a copy of this sandbox's data, or for . your own stack's")
	flags.StringSliceVar(&request.Share, "share", nil, "Let this service reach the host")
	flags.BoolVar(&request.BranchDefinition, "branch-definition", false, "Show how the branch's sandbox.yaml and Compose files differ, and use them")
	flags.BoolFunc("original-ports", "Publish on the Compose file's own ports, until this is set to false", func(value string) error {
		original, err := strconv.ParseBool(value)
		request.OriginalPorts = &original
		return err
	})
	_ = cmd.RegisterFlagCompletionFunc("data-from", complete(sandboxes))
	_ = cmd.RegisterFlagCompletionFunc("from", complete(branches))
}

func (a *app) printReady(s state.Record) error {
	table := tabwriter.NewWriter(a.Out(), 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "Sandbox %s is ready (%s mode)\n", text.Printable(s.Branch), s.Mode)
	fmt.Fprintf(table, "  worktree\t%s\n", a.events().Path(s.Worktree()))
	for _, port := range s.Ports {
		fmt.Fprintf(table, "  %s\t%s -> %d/%s\n", port.Service, address(port), port.Target, port.Protocol)
	}
	if s.Engine.Remote() && len(s.Ports) > 0 {
		fmt.Fprintf(table, "These ports are on the engine's machine. To reach them from here:\n  ssh -N")
		for _, port := range s.Ports {
			fmt.Fprintf(table, " -L %d:%s", port.Published, address(port))
		}
		fmt.Fprintf(table, " %s\n", s.Engine.SSHArgs())
	}
	return table.Flush()
}
