package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/publish"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandbox"
)

type runOptions struct {
	agent      agent.Options
	task       agent.Task
	promptFile string
	format     format

	parallel   int
	assignment publish.Assignment
}

func (a *app) runCommand() *cobra.Command {
	var options runOptions
	cmd := &cobra.Command{
		Use:   "run [OPTIONS] [BRANCH]",
		Short: "Have an agent work on a task or on issues, unattended, until it is done",
		Long: `Have an agent work on a task or on issues, unattended, until it is done.

Each round syncs in, runs the agent and syncs out. A run that reaches a limit exits with code 4.

With a branch and no prompt, it works through the open issues on that branch. With
--issue or --label and no branch, each issue gets a branch and a pull request.`,
		Args:              between(0, 1),
		ValidArgsFunction: complete(branches, nil),
		PreRunE:           func(cmd *cobra.Command, args []string) error { return a.checkRun(cmd, args, &options) },
		RunE: a.withManager(func(ctx context.Context, m *sandbox.Manager, args []string) error {
			chosen, err := options.agent.Choose(m, options.task)
			if err != nil {
				return err
			}
			worker := publish.Worker{Manager: m, Agent: chosen, Start: options.agent.Start, Task: options.task}
			if len(args) == 0 {
				return a.runIssues(ctx, worker, options)
			}
			worker.Branch = args[0]
			defer worker.Close()
			url, err := worker.Run(ctx, forges(), options.assignment)
			worker.Summary.Branch = worker.Branch
			return errors.Join(err, a.printSummary(runResult{Summary: worker.Summary.Ended(ctx, err), URL: url}, options.format))
		}),
	}
	flags := cmd.Flags()
	flags.StringVarP(&options.task.Prompt, "prompt", "p", "", "The task")
	flags.StringVar(&options.promptFile, "prompt-file", "", "File that holds the task, or - for stdin")
	addFormatFlag(cmd, &options.format, formatText)
	flags.IntSliceVar(&options.assignment.Selection.Numbers, "issue", nil, "Work on this issue")
	flags.StringVar(&options.assignment.Selection.Label, "label", "", "Work on the open issues with this label")
	flags.IntVar(&options.parallel, "parallel", 1, "Work on this many issues at once")
	flags.BoolVar(&options.assignment.Publish, "publish", false, "Publish the branch when the agent is done")
	addPublishFlags(cmd, &options.assignment.Options)
	addTaskFlags(cmd, &options.agent, &options.task)
	addManagerStartFlags(cmd, &options.agent.Start)
	return cmd
}
