package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/issues"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/launcher"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/publish"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/run"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/supervisor"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

func (a *app) publishCommand() *cobra.Command {
	var options publish.Options
	var choice launcher.Choice
	var detach bool
	task := run.Task{MustCommit: true}
	cmd := &cobra.Command{
		Use:   "publish [OPTIONS] [BRANCH]",
		Short: "Push a sandbox's branch, and open or update its pull request",
		Long: `Push a sandbox's branch, and open or update its pull request.

With --wait, the agent fixes failed checks and review comments, and the exit code is 0 only when all is green.`,
		Args:              between(1, 1),
		ValidArgsFunction: complete(sandboxes, nil),
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if detach && !options.Wait {
				return usage(cmd, "-d needs --wait, since publishing alone takes only moments")
			}
			task.IdleBoundsRetries = cmd.Flags().Changed("idle-timeout")
			return checkLimits(cmd, task, options)
		},
	}
	cmd.RunE = a.withSandbox(func(ctx context.Context, ops *operations, link *workspace.Link, _ []string) error {
		if options.Wait {
			return a.runJob(ctx, cmd, ops, supervisor.Job{
				Agent: choice, Start: start.Request{Branch: link.Record().Branch, Engine: ops.engines.Current(), NoFetch: true},
				Task: task, Assignment: issues.Assignment{Publish: true, Options: options}, OnlyPublish: true,
			}, formatText, detach)
		}
		publisher, err := ops.openPublisher(ctx, options)
		if err != nil {
			return err
		}
		pull, err := publisher.Publish(ctx, link, nil, options)
		if pull.URL != "" {
			fmt.Fprintln(a.Out(), pull.URL)
		}
		return err
	})
	addDetachFlag(cmd, &detach)
	cmd.Flags().IntSliceVar(&options.Issues, "issue", nil, "Issue that the pull request closes when it merges")
	addPublishFlags(cmd, &options)
	addTaskFlags(cmd, &choice, &task)
	return cmd
}

func addPublishFlags(cmd *cobra.Command, options *publish.Options) {
	flags := cmd.Flags()
	flags.BoolVar(&options.Draft, "draft", false, "Open the pull request as a draft")
	flags.BoolVar(&options.Wait, "wait", false, "Have the agent fix failed checks and review comments until all is green")
	flags.IntVar(&options.Limits.Fixes, "fixes", 3, "With --wait, hand problems to the agent at most this often")
	flags.DurationVar(&options.Limits.Timeout, "wait-timeout", time.Hour, "With --wait, how long one commit's checks may take")
	flags.DurationVar(&options.Limits.Grace, "check-grace", time.Minute, "With --wait, how long checks may take to appear")
}
