package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/issues"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/launcher"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/publish"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/run"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

type runOptions struct {
	agent      launcher.Choice
	start      start.Request
	task       run.Task
	promptFile string
	format     format

	parallel   int
	assignment issues.Assignment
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
		RunE: a.withOperations(func(ctx context.Context, ops *operations, args []string) error {
			if len(args) > 0 {
				options.start.Branch = args[0]
			}
			worker, err := ops.worker(options.agent, options.start, options.task)
			if err != nil {
				return err
			}
			if len(args) == 0 {
				return a.runBatch(ctx, ops, worker, options)
			}
			return a.runOnBranch(ctx, ops, worker, options)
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
	addStartFlags(cmd, &options.start)
	return cmd
}

func addTaskFlags(cmd *cobra.Command, choice *launcher.Choice, task *run.Task) {
	addAgentFlag(cmd, choice)
	addModelFlag(cmd, choice)
	flags := cmd.Flags()
	flags.IntVar(&task.Iterations, "iterations", 10, "Stop after this many rounds")
	flags.DurationVar(&task.Timeout, "timeout", 0, "Stop after this long, such as 45m")
	flags.DurationVar(&task.IdleTimeout, "idle-timeout", 15*time.Minute, "Stop when the agent prints nothing for this long")
	flags.Float64Var(&task.MaxCost, "max-cost", 0, "Stop after spending this many US dollars")
	flags.StringVar(&task.Verify, "verify", "", "Shell command that must pass in the workspace before completion counts")
}

func checkLimits(cmd *cobra.Command, task run.Task, options publish.Options) error {
	limits := options.Limits
	shortest := min(task.Timeout, task.IdleTimeout, limits.Timeout, limits.Grace)
	if task.Iterations < 1 || shortest < 0 || limits.Fixes < 0 || !(task.MaxCost >= 0) {
		return usage(cmd, "--iterations must be 1 or more, and the other limits 0 or more")
	}
	return nil
}

// checkRun refuses flags that do not go together, fills in what they imply, and reads the prompt.
func (a *app) checkRun(cmd *cobra.Command, args []string, options *runOptions) (err error) {
	work := &options.assignment
	inline, inFile := cmd.Flags().Changed("prompt"), cmd.Flags().Changed("prompt-file")
	switch {
	case len(args) == 0 && work.Selection.Empty():
		return usage(cmd, "name a branch, or pass --issue or --label")
	case len(work.Selection.Numbers) > 0 && work.Selection.Label != "":
		return usage(cmd, "pass either --issue or --label")
	case options.parallel < 1, options.parallel > 1 && len(args) > 0:
		return usage(cmd, "--parallel takes 1 or more, and no branch")
	case inline && inFile:
		return usage(cmd, "pass either --prompt or --prompt-file")
	}
	work.Publish = work.Publish || work.Options.Wait || work.Options.Draft || len(args) == 0
	options.task.MustCommit = work.Publish || !work.Selection.Empty() || !inline && !inFile
	if err := checkLimits(cmd, options.task, work.Options); err != nil || !inline && !inFile {
		return err
	}
	var source io.Reader = strings.NewReader(options.task.Prompt)
	if options.promptFile == "-" {
		source = a.In()
		if a.In().IsTerminal() {
			a.events().Say("Reading the prompt from the terminal; end it with Ctrl-D, or Ctrl-Z on Windows")
		}
	} else if options.promptFile != "" {
		file, err := os.Open(options.promptFile)
		if err != nil {
			return fmt.Errorf("--prompt-file: %w", err)
		}
		defer file.Close()
		source = file
	}
	options.task.Prompt, err = run.ReadPrompt(source)
	return err
}

// runOnBranch has the agent work on the named branch. A prompt alone needs no remote and no forge.
func (a *app) runOnBranch(ctx context.Context, ops *operations, worker *run.Worker, options runOptions) (err error) {
	defer worker.Close()
	var url string
	if work := options.assignment; options.task.Prompt != "" && work.Selection.Empty() && !work.Publish {
		err = worker.Work(ctx, options.task.Prompt)
	} else {
		url, err = ops.assigner(worker).Run(ctx, work)
	}
	result := runResult{Summary: run.Ended(ctx, worker.Summary(), err), URL: url}
	return errors.Join(err, a.printSummary(result, options.format))
}

type runResult struct {
	run.Summary
	URL string `json:",omitempty"` // of the pull request
}

func (a *app) printSummary(summary runResult, as format) error {
	if as == formatJSON {
		return printJSON(a.Out(), summary)
	}
	if summary.URL != "" {
		defer fmt.Fprintln(a.Out(), summary.URL)
	}
	if summary.Rounds == 0 {
		return nil
	}
	verdict := "Completed"
	if !summary.Completed {
		verdict = "Stopped (" + summary.Reason + ")"
	}
	fmt.Fprintf(a.Out(), "%s after %s, with %s on %s\n",
		verdict, text.Count(summary.Rounds, "round"), text.Count(len(summary.Commits), "commit"), summary.Branch)
	for _, commit := range summary.Commits {
		fmt.Fprintf(a.Out(), "  %s %s\n", commit.ID.Short(), text.Printable(commit.Subject))
	}
	if summary.InputTokens+summary.OutputTokens > 0 {
		fmt.Fprintf(a.Out(), "Tokens: %d in, %d out\n", summary.InputTokens, summary.OutputTokens)
	}
	if summary.Cost > 0 {
		fmt.Fprintf(a.Out(), "Cost: $%.4f\n", summary.Cost)
	}
	if advice := gateway.Advice(summary.Denied); advice != "" {
		fmt.Fprintln(a.Out(), advice)
	}
	_, err := fmt.Fprintln(a.Out(), "Log:", a.events().Path(summary.Log))
	return err
}

// runBatch gives each selected issue a branch and a pull request.
func (a *app) runBatch(ctx context.Context, ops *operations, template *run.Worker, options runOptions) error {
	work := options.assignment
	publisher, err := ops.openPublisher(ctx, work.Options)
	if err != nil {
		return err
	}
	selected, err := issues.Select(ctx, publisher.Upstream, ops.events, work.Selection)
	if err != nil {
		return err
	}
	if len(selected) == 0 {
		ops.events.Say("No open issue has the label %q.", work.Selection.Label)
		return nil
	}
	outcomes, err := ops.batch(publisher.Upstream, template, work.Options, options.parallel).Run(ctx, selected)
	if err != nil {
		return err
	}

	for _, outcome := range outcomes {
		if advice := gateway.Advice(outcome.Denied); advice != "" && options.format != formatJSON {
			ops.events.Say("Issue #%d: %s", outcome.Issue, advice)
		}
		if outcome.Err != nil && ctx.Err() == nil {
			err = errors.Join(err, a.issueFailure(outcome))
		}
	}
	return errors.Join(err, printRows(a.Out(), options.format, outcomes, event.IssueHeader(), issueRow))
}

func issueRow(outcome issues.Outcome) []string {
	return event.IssueState{Issue: outcome.Issue, Title: outcome.Title, State: outcome.State, URL: outcome.URL}.Row()
}

func (a *app) issueFailure(outcome issues.Outcome) error {
	if outcome.Log == "" {
		return fmt.Errorf("issue #%d: %w", outcome.Issue, outcome.Err)
	}
	return fmt.Errorf("issue #%d: %w\n  Its log is %s. "+
		"Look around with `docker sandbox shell %s`; the same command tries again",
		outcome.Issue, outcome.Err, a.events().Path(outcome.Log), outcome.Branch)
}
