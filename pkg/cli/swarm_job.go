package cli

import (
	"context"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/swarmjob"
)

// swarmJobCommand is what a Swarm's job runs. Its arguments are issues' numbers.
func (a *app) swarmJobCommand() *cobra.Command {
	return &cobra.Command{
		Use: swarmjob.JobCommand, Hidden: true, Args: between(1, unlimited),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			job := &swarmjob.Job{TaskID: os.Getenv(engine.TaskVariable), Reports: a.Out(), Log: a.Err()}
			for _, arg := range args {
				number, err := strconv.Atoi(arg)
				if err != nil {
					return usage(cmd, "%q is no issue's number", arg)
				}
				job.Issues = append(job.Issues, number)
			}
			return interruptible(cmd.Context(), func(ctx context.Context) error { return a.runSwarmJob(ctx, job) })
		},
	}
}

func (a *app) runSwarmJob(ctx context.Context, job *swarmjob.Job) (err error) {
	engines := &engine.Pool{CLI: a.Cli, Events: a.events()}
	job.Endpoint = engines.Current()
	if job.Engine, err = engines.Connect(ctx, job.Endpoint); err != nil {
		return err
	}
	job.ToolsFor = func(repo *git.Repo, events event.Reporter) swarmjob.Tools {
		ops := wire(repo, engines.ForLog(events), events, event.Nobody{})
		return swarmjob.Tools{
			Finder: ops.upstreamFinder(), Launcher: ops.launcher(), LogDir: ops.states.LogDir(), Batch: ops.batch,
			TrimCaches: func(ctx context.Context, limit int64) { ops.disk.TrimNow(ctx, job.Endpoint, limit) },
		}
	}
	return job.Run(ctx)
}

// swarmJanitorCommand runs beside each job, whose task is its argument.
func (a *app) swarmJanitorCommand() *cobra.Command {
	return &cobra.Command{
		Use: swarmjob.JanitorCommand, Hidden: true, Args: between(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return interruptible(cmd.Context(), func(ctx context.Context) error {
				engines := &engine.Pool{CLI: a.Cli, Events: a.events()}
				e, err := engines.Connect(ctx, engines.Current())
				if err != nil {
					return err
				}
				return swarmjob.CleanUpAfter(ctx, e, args[0])
			})
		},
	}
}
