package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/supervisor"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// superviseName is the hidden command that a background process runs.
const superviseName = "supervise"

func (a *app) superviseCommand() *cobra.Command {
	return &cobra.Command{
		Use: superviseName, Hidden: true, Args: between(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, order, handover, err := supervisor.TakeOrder(cmd.Context(), a.In(), a.Out())
			if err != nil {
				return err
			}
			events := a.events().To(handover)
			if order.Job.IsBatch() { // which has no journal of its own
				events = events.AlsoTo(a.console())
			}
			ctx = store.WithCaller(ctx, store.Caller{
				Command: strings.TrimSpace(cmd.CommandPath() + " " + order.Job.Start.Branch),
				Waiting: func(holder string) { events.Say("Waiting for %s", holder) },
			})
			var results strings.Builder
			err = interruptible(ctx, func(ctx context.Context) error {
				return a.supervise(ctx, order, events, handover, &results)
			})
			exit := supervisor.Exit{Output: results.String()}
			exit.Code, exit.Message = outcome(err)
			if !handover.Exit(exit) && order.Job.IsBatch() {
				fmt.Fprintln(a.Err(), text.Printable(exit.Output+exit.Message))
			}
			if info, err := os.Stat(order.Log); err == nil && info.Size() == 0 {
				_ = os.Remove(order.Log)
			}
			return nil
		},
	}
}

func (a *app) supervise(ctx context.Context, order supervisor.Order, events event.Reporter, handover *supervisor.Handover, out io.Writer) error {
	repo, err := openRepo(ctx, events.WorkDir)
	if err != nil {
		return err
	}
	engines := &engine.Pool{CLI: a.Cli, Events: events}
	s, err := wire(repo, engines.ForLog(events), events, event.Nobody{}).supervisor()
	if err != nil {
		return err
	}
	s.Began = handover.Began
	if order.Job.Interactive != nil {
		agentErr, err := s.Interact(ctx, order.Job)
		return cmp.Or(childExit(agentErr), err)
	}
	as := formatText
	if order.JSON {
		as = formatJSON
	}
	return runPrinter{out: out, events: events, format: as}.carryOut(ctx, s, order.Job)
}
