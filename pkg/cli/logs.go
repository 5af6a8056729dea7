package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
)

func (a *app) logsCommand() *cobra.Command {
	var follow, noFollow, ofAgent, onSwarm bool
	var tail string
	cmd := &cobra.Command{
		Use:               "logs [OPTIONS] [BRANCH] [SERVICE...]",
		Short:             "Follow the logs of a sandbox's services, or of its agent",
		Args:              between(1, unlimited),
		ValidArgsFunction: complete(sandboxesOrServices, serviceNames),
		PreRunE: func(cmd *cobra.Command, args []string) error {
			if ofAgent && len(args) > 1 {
				return usage(cmd, "--agent takes no service")
			}
			if onSwarm && len(args) > 1 {
				return usage(cmd, "--swarm takes one issue's branch, such as issue-12, and no service")
			}
			if _, err := strconv.ParseUint(tail, 10, 31); err != nil && tail != "all" {
				return usage(cmd, "--tail takes a number or \"all\", not %q", tail)
			}
			return nil
		},
		RunE: a.withOperations(func(ctx context.Context, ops *operations, args []string) error {
			if onSwarm {
				return a.logsOnSwarm(ctx, ops, args[0], follow && !noFollow, tail)
			}
			if ofAgent {
				lines, err := strconv.Atoi(tail)
				if err != nil {
					lines = unlimited
				}
				return a.agentLogs(ctx, ops, args[0], lines, follow && !noFollow)
			}
			link, err := ops.open(ctx, args[0])
			if err != nil {
				return err
			}
			defer link.Close()
			return link.Stack().Logs(ctx, a.Out(), engine.LogOptions{Services: args[1:], Follow: follow && !noFollow, Tail: tail, Color: a.color()})
		}),
	}
	flags := cmd.Flags()
	flags.BoolVarP(&follow, "follow", "f", true, "Keep printing new lines")
	flags.BoolVar(&noFollow, "no-follow", false, "Print the logs so far, and exit")
	flags.StringVarP(&tail, "tail", "n", "all", "Start this many lines from the end")
	flags.BoolVar(&ofAgent, "agent", false, "Print what the agents said and which tools they called")
	flags.BoolVar(&onSwarm, "swarm", false, "Print the log of an issue's job on the current context's Swarm")
	return cmd
}

// agentLogs prints the last lines of the journals that are kept, oldest first. It follows those of the agents at work until they end.
func (a *app) agentLogs(ctx context.Context, ops *operations, branch string, lines int, follow bool) error {
	_, records, err := ops.agentsOf(ctx, branch)
	if err != nil {
		return err
	}
	plain := event.NewPlain(a.Out())
	view := event.SinkFunc(func(e event.Event) {
		if _, isStep := e.Body.(event.StepBegan); !isStep {
			plain.Emit(e)
		}
	})
	var past []event.Event
	var live []*activity.Journal
	for _, record := range records {
		journal := record.Journal()
		heading := fmt.Sprintf("--- %s, started %s", record.Name(), record.Began.Local().Format("Jan 2 15:04:05"))
		past = slices.Concat(past, []event.Event{{Body: event.Notice{Text: heading}}}, journal.Read())
		if record.IsLive() {
			live = append(live, journal)
		} else {
			past = append(past, endingLine(record))
		}
	}
	for _, e := range activity.Tail(past, lines) {
		view.Emit(e)
	}
	if !follow {
		return nil
	}
	var following errgroup.Group
	for _, journal := range live {
		following.Go(func() error {
			ended, err := journal.Follow(ctx, view)
			if err == nil {
				view.Emit(endingLine(ended))
			}
			return err
		})
	}
	return following.Wait()
}

func endingLine(record activity.Record) event.Event {
	return event.Event{Body: event.Notice{Text: strings.TrimSuffix(fmt.Sprintf("--- %s: %s", record.State, record.Ending.Error), ": ")}}
}
