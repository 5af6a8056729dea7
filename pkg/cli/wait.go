package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/supervisor"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

func (a *app) waitCommand() *cobra.Command {
	var first bool
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "wait [OPTIONS] [BRANCH...]",
		Short: "Wait until the agents of some sandboxes stop working",
		Long: `Wait until the agents of some sandboxes stop working.

It exits as the run would have in the foreground, and with 0 for an interactive agent that waits for you.`,
		Args:              between(1, unlimited),
		ValidArgsFunction: complete(sandboxes),
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if timeout < 0 {
				return usage(cmd, "--timeout must be 0 or more")
			}
			return nil
		},
		RunE: a.withOperations(func(ctx context.Context, ops *operations, branches []string) error {
			return a.wait(ctx, ops, branches, first, timeout)
		}),
	}
	cmd.Flags().BoolVar(&first, "any", false, "Return when the first of them stops")
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "Give up after this long, with exit code 4")
	return cmd
}

func (a *app) wait(ctx context.Context, ops *operations, branches []string, first bool, timeout time.Duration) (err error) {
	ids := make([]string, len(branches))
	for i, branch := range branches {
		if ids[i], _, err = ops.agentsOf(ctx, branch); err != nil {
			return err
		}
	}
	waiting := ctx
	if timeout > 0 {
		var cancel context.CancelFunc
		waiting, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	endings, working := make([]error, len(branches)), slices.Clone(branches)
	err = ops.guard.Store.Wait(waiting, ids, first, func(i int, record activity.Record) {
		record.Branch = branches[i]
		a.printState(record)
		endings[i] = endingError(record)
		working = slices.DeleteFunc(working, func(branch string) bool { return branch == record.Branch })
	})
	if err != nil && ctx.Err() == nil {
		return stillWorking(fmt.Sprintf("after --timeout %s, work goes on in %s; wait again", timeout, text.List(working)))
	}
	return cmp.Or(err, cmp.Or(endings...))
}

func (a *app) printState(record activity.Record) {
	fmt.Fprintln(a.Out(), text.Printable(record.Branch+": "+string(record.State)))
	if result, found := supervisor.ResultOf(record); found && (result.Rounds > 0 || result.URL != "") {
		var summary strings.Builder
		_ = runPrinter{out: &summary, events: a.events(), format: formatText}.printResult(result)
		fmt.Fprintln(a.Out(), text.Indent(summary.String()+text.Printable(strings.Join(result.Notices, "\n"))))
	} else if record.LastMessage != "" {
		fmt.Fprintln(a.Out(), text.Indent(record.LastMessage))
	}
}
