package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/issues"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/launcher"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/lookup"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/publish"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/run"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/supervisor"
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

With --wait, the agent fixes conflicts, failed checks and review comments, and the exit
code is 0 only when the pull request can be merged, or is a draft that lacks nothing else.
A branch that has an open pull request and no sandbox then gets one.`,
		Args:              between(1, 1),
		ValidArgsFunction: complete(sandboxes, nil),
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if detach && !options.Wait {
				return usage(cmd, "-d needs --wait, since publishing alone takes only moments")
			}
			task.IdleBoundsRetries = cmd.Flags().Changed("idle-timeout")
			return cmp.Or(checkLimits(cmd, task, options.Limits), readCheckFlags(cmd, &options.Check))
		},
	}
	cmd.RunE = a.withOperations(func(ctx context.Context, ops *operations, args []string) error {
		if options.Wait {
			branch := args[0]
			if sandbox, err := ops.finder.Open(ctx, branch); err == nil {
				branch = sandbox.Branch // it may have been renamed
			} else if _, isMissing := errors.AsType[*lookup.NotFoundError](err); !isMissing {
				return err
			}
			return a.runJob(ctx, cmd, ops, supervisor.Job{
				Agent: choice, Start: start.Request{Branch: branch, Engine: ops.engines.Current(), NoFetch: true},
				Task: task, Assignment: issues.Assignment{Publish: true, Options: options}, OnlyPublish: true,
			}, formatText, detach)
		}
		link, err := ops.open(ctx, args[0])
		if err != nil {
			return err
		}
		defer link.Close()
		job := supervisor.Job{Agent: choice, Task: task, Assignment: issues.Assignment{Options: options}}
		options = job.PublishOptions()
		publisher, err := ops.openPublisher(ctx, link.Record().Branch, options)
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
	flags.BoolVar(&options.Wait, "wait", false,
		"Have the agent fix conflicts, failed checks and review comments until it can be merged")
	flags.IntVar(&options.Limits.Fixes, "fixes", 3, "With --wait, hand problems to the agent at most this often")
	flags.DurationVar(&options.Limits.Timeout, "wait-timeout", time.Hour, "With --wait, how long one commit's checks may take")
	flags.DurationVar(&options.Limits.Grace, "check-grace", time.Minute, "With --wait, how long checks may take to appear")
	flags.BoolVar(&options.Check.Enabled, "check", false, "Run check before each push, and stop on a failed verdict")
	flags.StringArray("answer", nil, "With --check, pair an item: ITEM=PATH, or ITEM=none")
	flags.StringVar(&options.Check.Arm, "arm", "", "With --check, the arm of a scenario that has several")
	flags.BoolVar(&options.Check.RunScripts, "run-scripts", false,
		"With --check in the skills layout, run the branch's scripts on the host")
}

func readCheckFlags(cmd *cobra.Command, options *publish.CheckOptions) (err error) {
	answers, _ := cmd.Flags().GetStringArray("answer")
	if !options.Enabled && (len(answers) > 0 || options.Arm != "" || options.RunScripts) {
		return usage(cmd, "--answer, --arm and --run-scripts need --check")
	}
	options.Answers, err = parseAnswers(cmd, answers)
	return err
}
