package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/publish"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandbox"
)

type runOptions struct {
	agent      agent.Options
	task       agent.Task
	promptFile string
	format     string

	selection  publish.Selection
	parallel   int
	publishing bool
	publish    publish.Options
}

func (o runOptions) selects() bool { return len(o.selection.Numbers) > 0 || o.selection.Label != "" }

func (a *app) runCommand() *cobra.Command {
	options := runOptions{format: "text"}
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
			url, err := runBranch(ctx, &worker, options)
			worker.Summary.Branch = worker.Branch
			return errors.Join(err, a.printSummary(runResult{Summary: worker.Summary.Ended(ctx, err), URL: url}, options.format))
		}),
	}
	flags := cmd.Flags()
	flags.StringVarP(&options.task.Prompt, "prompt", "p", "", "The task")
	flags.StringVar(&options.promptFile, "prompt-file", "", "File that holds the task, or - for stdin")
	choiceFlag(cmd, &options.format, "format", "text or json", "text", "json")
	flags.IntSliceVar(&options.selection.Numbers, "issue", nil, "Work on this issue")
	flags.StringVar(&options.selection.Label, "label", "", "Work on the open issues with this label")
	flags.IntVar(&options.parallel, "parallel", 1, "Work on this many issues at once")
	flags.BoolVar(&options.publishing, "publish", false, "Publish the branch when the agent is done")
	addPublishFlags(cmd, &options.publish)
	addTaskFlags(cmd, &options.agent, &options.task)
	addStartFlags(cmd, &options.agent.Start)
	return cmd
}

// runBranch works on one branch, and returns the address of its pull request, if any.
func runBranch(ctx context.Context, worker *publish.Worker, options runOptions) (url string, err error) {
	onIssues := options.task.Prompt == "" || options.selects()
	var upstream *publish.Upstream
	if onIssues || options.publishing { // a missing token must not come to light hours later
		if upstream, err = openUpstream(ctx, worker.Manager, options.publish); err != nil && !options.publishing && !options.selects() {
			return "", fmt.Errorf("without --prompt or --prompt-file, run works on the open issues, but %w", err)
		} else if err != nil {
			return "", err
		}
	}
	if onIssues {
		issues, err := upstream.Select(ctx, worker.Manager.Console, options.selection)
		if err == nil && len(issues) == 0 {
			worker.Manager.Console.Say("There is no open issue to work on.")
		}
		if err != nil || len(issues) == 0 {
			return "", err
		}
		if err := upstream.WorkThrough(ctx, worker, issues); err != nil {
			return "", err
		}
	} else if _, err := worker.Work(ctx, options.task.Prompt); err != nil {
		return "", err
	}
	if !options.publishing || !worker.Manager.HasTraces(worker.Branch) {
		return "", nil
	}
	s, err := worker.Sandbox(ctx)
	if err != nil {
		return "", err
	}
	pull, err := upstream.Ship(ctx, s, worker, options.publish)
	return pull.URL, err
}
