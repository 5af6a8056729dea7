package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/issues"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/publish"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/supervisor"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/swarm"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// notOnSwarm are the flags of run that are about this machine, each with the reason.
var notOnSwarm = [][2]string{
	{"from", "jobs start from the forge's base branch"},
	{"use", "jobs have only the forge's branches"},
	{"branch-definition", "jobs use the base's definition"},
	{"data-from", "a job has none of this machine's data"},
	{"port", "several jobs share a node"},
	{"original-ports", "several jobs share a node"},
	{"force", "a job cuts nobody off"},
	{"run-scripts", "a branch's scripts would run with the forge's token and the node's Docker socket"},
}

func checkSwarmFlags(cmd *cobra.Command, args []string, mode config.Mode) error {
	if len(args) > 0 {
		return usage(cmd, "--swarm gives each issue a branch of its own; leave the branch out, and pass --issue or --label")
	}
	if mode == config.Mount {
		return usage(cmd, "--swarm cannot honour --mode mount, since a node has none of this machine's files; leave it out")
	}
	for _, refused := range notOnSwarm {
		if cmd.Flags().Changed(refused[0]) {
			return usage(cmd, "--swarm cannot honour --%s, since %s; leave it out", refused[0], refused[1])
		}
	}
	return nil
}

// swarm returns the client for the Swarm that the current engine manages.
func (o *operations) swarm(ctx context.Context, options publish.Options) (*swarm.Client, error) {
	manager, err := o.engines.Connect(ctx, o.engines.Current())
	if err != nil {
		return nil, err
	}
	if err := manager.CheckManager(ctx); err != nil {
		return nil, err
	}
	upstream, err := o.upstreamFinder().Find(ctx, "", options)
	if err != nil {
		return nil, err
	}
	if err := upstream.NeedForge("--swarm"); err != nil {
		return nil, err
	}
	access, err := upstream.Access(ctx)
	return &swarm.Client{
		Manager: manager, Upstream: upstream, Access: access, Host: o.host, States: o.states, Events: o.events, Asker: o.asker,
	}, err
}

func (a *app) runOnSwarm(ctx context.Context, cmd *cobra.Command, ops *operations, job supervisor.Job, as format, detach bool) error {
	request := swarm.Request{
		Selection: job.Assignment.Selection, Agent: job.Agent, Task: job.Task, Options: job.PublishOptions(),
		Build: job.Start.Build, Share: job.Start.Share, Yes: job.Start.Yes,
	}
	if cmd.Flags().Changed("parallel") {
		request.Parallel = job.Parallel
	}
	client, err := ops.swarm(ctx, request.Options)
	if err != nil {
		return err
	}
	batch, err := client.Submit(ctx, request)
	if err != nil {
		return err
	}
	if len(batch.Issues)+len(batch.Skipped) == 0 {
		ops.events.Say("No open issue has the label %q.", request.Selection.Label)
		return nil
	}
	const advice = "The same command shows them again, and removes them with their secret once they have ended.\n" +
		"`docker sandbox logs issue-N --swarm` prints a job's log, and `stop --all --swarm` cancels them."
	if len(batch.Issues) > 0 {
		ops.events.Say("%s", describeSubmission(batch))
	}
	if detach && len(batch.Issues) > 0 {
		ops.events.Say(advice)
		return printSubmitted(a.Out(), as, batch)
	}
	outcomes, err := client.Watch(ctx, batch)
	if outcomes == nil && ctx.Err() != nil {
		ops.events.Say("The jobs go on. " + advice)
	}
	if outcomes == nil {
		return err
	}
	return errors.Join(runPrinter{out: a.Out(), events: ops.events, format: as, onSwarm: true}.printBatch(ctx, outcomes), err)
}

func describeSubmission(batch swarm.Batch) string {
	earlier := len(batch.Issues) - batch.Submitted
	switch {
	case earlier == 0:
		return fmt.Sprintf("Submitted %s to the Swarm.", text.Count(batch.Submitted, "issue"))
	case batch.Submitted == 0:
		return fmt.Sprintf("The Swarm has %s already, with the flags that were given then.", text.Count(earlier, "issue"))
	}
	return fmt.Sprintf("Submitted %s to the Swarm, which had %d already.", text.Count(batch.Submitted, "issue"), earlier)
}

func printSubmitted(out io.Writer, as format, batch swarm.Batch) error {
	rows := slices.Clone(batch.Skipped)
	for _, issue := range batch.Issues {
		row := issues.Outcome{Issue: issue.Number, Title: issue.Title, State: "submitted"}
		row.Branch = issues.Branch(issue.Number)
		rows = append(rows, row)
	}
	slices.SortFunc(rows, func(a, b issues.Outcome) int { return a.Issue - b.Issue })
	return printRows(out, as, rows, event.IssueHeader(), issueRow)
}

// cancelOnSwarm takes no branches for all.
func (a *app) cancelOnSwarm(ctx context.Context, ops *operations, branches []string) error {
	client, err := ops.swarm(ctx, publish.Options{})
	if err != nil {
		return err
	}
	cancelled, err := client.Cancel(ctx, branches)
	if err != nil {
		return err
	}
	for _, issue := range cancelled {
		fmt.Fprintln(a.Out(), "Removed the job of", issues.Branch(issue.Number))
	}
	if len(cancelled) == 0 {
		ops.events.Say("The Swarm has no job of this repository.")
	} else {
		ops.events.Say("A job that was at work now pushes that to its branch below docker-sandbox/, from which the next job goes on.")
	}
	return nil
}

func (a *app) logsOnSwarm(ctx context.Context, ops *operations, branch string, follow bool, tail string) error {
	client, err := ops.swarm(ctx, publish.Options{})
	if err != nil {
		return err
	}
	return client.Logs(ctx, branch, a.Out(), follow, tail)
}
