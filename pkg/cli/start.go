package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/docker/cli/cli/command/formatter/tabwriter"
	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

func (a *app) startCommand() *cobra.Command {
	var request start.Request
	var detach, all bool
	cmd := &cobra.Command{
		Use:   "start [OPTIONS] [BRANCH | --all]",
		Short: "Start a branch's sandbox, making the branch if needed",
		Long: `Start a branch's sandbox, making the branch and its worktree if needed.

Without -d it streams the services' logs, and Ctrl-C stops the sandbox, unless an agent is at work.`,
		Args: func(cmd *cobra.Command, args []string) error {
			if !all {
				return between(1, 1)(cmd, args)
			}
			for _, name := range []string{"use", "from", "port", "mode", "data-from", "from-checkpoint", "original-ports", "branch-definition"} {
				if cmd.Flags().Changed(name) {
					return usage(cmd, "--%s is for one branch, and does not go with --all", name)
				}
			}
			return between(0, 0)(cmd, args)
		},
		ValidArgsFunction: complete(branches, nil),
		RunE: a.withOperations(func(ctx context.Context, ops *operations, args []string) error {
			if all {
				return a.startAll(ctx, ops, request)
			}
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
			if agents := ops.guard.Others(ctx, link.Record().ID); len(agents) > 0 {
				ops.events.Say("%s, so it stays up.", activity.Describe(link.Record().Branch, agents, 0))
				return nil
			}
			return a.stop(context.WithoutCancel(ctx), ops, link, true)
		}),
	}
	cmd.Flags().BoolVarP(&detach, "detach", "d", false, "Return when every service is ready")
	cmd.Flags().BoolVar(&all, "all", false, "Start, as with -d, the sandboxes that were running before the engine stopped")
	addStartFlags(cmd, &request)
	return cmd
}

func (a *app) startAll(ctx context.Context, ops *operations, request start.Request) error {
	down, failures := ops.starter.WereRunning(ctx)
	if len(down) == 0 && failures == nil {
		ops.events.Say("Every sandbox is running, or was stopped with `docker sandbox stop`.")
	}
	for _, sandbox := range down {
		if ctx.Err() != nil {
			break
		}
		request.Branch, request.Engine = sandbox.Branch, sandbox.Engine
		started, err := ops.starter.Start(ctx, request)
		if started.Link != nil {
			started.Link.Close()
		}
		if err == nil {
			err = a.printReady(started.Link.Record())
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("sandbox %q: %w", sandbox.Branch, err))
		} else if last, found := activity.Foremost(ops.guard.Store.OfExisting(sandbox.ID)); found {
			mentionUnfinished(ops.events, sandbox.Branch, last)
		}
	}
	return failures
}

func mentionUnfinished(events event.Reporter, branch string, last activity.Record) {
	switch {
	case last.State != activity.Interrupted && last.State != activity.Failed:
	case last.Interactive:
		events.Say("Its agent is not started again; `docker sandbox agent %s` opens a new one.", text.Quote(branch))
	case last.Resumable:
		events.Say("Its run did not complete; `docker sandbox run %s --resume -d` goes on with it.", text.Quote(branch))
	}
}

func addStartFlags(cmd *cobra.Command, request *start.Request) {
	flags := cmd.Flags()
	flags.BoolVarP(&request.Yes, "yes", "y", false, "Take the safe answer to each question")
	addForceFlag(cmd, &request.Force)
	choiceFlag(cmd, &request.Use, "use", "Version of the branch to use", "local", "remote")
	flags.StringVar(&request.From, "from", "", "Start a new branch here, and not at the base")
	flags.BoolVar(&request.NoFetch, "no-fetch", false, "Do not fetch before looking for the branch")
	flags.Uint16Var(&request.Port, "port", 0, "Publish the nREPL on exactly this port")
	choiceFlag(cmd, &request.Mode, "mode", "How the code gets in", "mount", "copy")
	flags.BoolVar(&request.Build, "build", false, "Build images even if they exist")
	addRenewFlag(cmd, &request.RenewVolumes)
	flags.StringVar(&request.DataFrom, "data-from", "", "Begin with a copy of this sandbox's data, or for . your own stack's")
	flags.StringVar(&request.FromCheckpoint, "from-checkpoint", "", "Begin a new branch with the code and data of BRANCH:NAME")
	refuseTogether(cmd, "from-checkpoint", "from", "data-from", "use")
	flags.StringSliceVar(&request.Share, "share", nil, "Let this service reach the host")
	flags.BoolVar(&request.BranchDefinition, "branch-definition", false, "Show how the branch's sandbox.yaml and Compose files differ, and use them")
	flags.BoolFunc("original-ports", "Publish on the Compose file's own ports, until this is set to false", func(value string) error {
		original, err := strconv.ParseBool(value)
		request.OriginalPorts = &original
		return err
	})
	_ = cmd.RegisterFlagCompletionFunc("data-from", complete(sandboxes))
	_ = cmd.RegisterFlagCompletionFunc("from-checkpoint", complete(allCheckpoints))
	_ = cmd.RegisterFlagCompletionFunc("from", complete(branches))
}

func (a *app) printReady(s state.Record) error {
	table := tabwriter.NewWriter(a.Out(), 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "Sandbox %s is ready (%s mode)\n", text.Printable(s.Branch), s.Mode)
	fmt.Fprintf(table, "  worktree\t%s\n", a.events().Path(s.Worktree()))
	for _, port := range s.StartedPorts() {
		where, isWeb := s.URL(port)
		if !isWeb {
			where = address(port)
		}
		fmt.Fprintf(table, "  %s\t%s -> %d/%s\n", port.Service, where, port.Target, port.Protocol)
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

func addForceFlag(cmd *cobra.Command, force *bool) {
	cmd.Flags().BoolVarP(force, "force", "f", false, "End any agent that this would cut off")
}

func addRenewFlag(cmd *cobra.Command, renew *bool) {
	cmd.Flags().BoolVar(renew, "renew-volumes", false, "Fill the volumes that the Compose files leave anonymous from the image again")
}
