package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/issues"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/launcher"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/publish"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/run"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/supervisor"
)

type runOptions struct {
	agent      launcher.Choice
	start      start.Request
	task       run.Task
	promptFile string
	format     format
	detach     bool
	resume     bool
	swarm      bool

	parallel   int
	assignment issues.Assignment
}

func (a *app) runCommand() *cobra.Command {
	var options runOptions
	cmd := &cobra.Command{
		Use:   "run [OPTIONS] [BRANCH]",
		Short: "Have an agent work on a task or on issues, until it is done",
		Long: `Have an agent work on a task or on issues, unattended, until it is done.

Each round syncs in, runs the agent and syncs out. A run that reaches a limit,
or whose agent has a question, exits with code 4, and --resume goes on with it.

With a branch and no prompt, it works through the open issues on that branch. With
--issue or --label and no branch, each issue gets a branch and a pull request.
--swarm runs those on a Docker Swarm, with as many at once as its nodes can fit.`,
		Args:              between(0, 1),
		ValidArgsFunction: complete(branches, nil),
		PreRunE:           func(cmd *cobra.Command, args []string) error { return a.checkRun(cmd, args, &options) },
	}
	cmd.RunE = a.withOperations(func(ctx context.Context, ops *operations, args []string) (err error) {
		if len(args) > 0 {
			options.start.Branch = args[0]
		}
		options.start.Engine = ops.engines.Current()
		job := supervisor.Job{
			Agent: options.agent, Start: options.start, Task: options.task, Assignment: options.assignment, Parallel: options.parallel,
		}
		if options.swarm {
			return a.runOnSwarm(ctx, cmd, ops, job, options.format, options.detach)
		}
		if options.resume {
			job, err = resumed(ctx, ops, cmd.Flags(), job)
		}
		if errors.Is(err, supervisor.ErrComplete) {
			ops.events.Say("The last task on %s is complete. To add to it, pass --prompt.", args[0])
			summary := run.Ended(ctx, run.Summary{Branch: args[0]}, nil)
			return runPrinter{out: a.Out(), events: ops.events, format: options.format}.printResult(supervisor.Result{Summary: summary})
		}
		if err != nil {
			return err
		}
		return a.runJob(ctx, cmd, ops, job, options.format, options.detach)
	})
	flags := cmd.Flags()
	flags.StringVarP(&options.task.Prompt, "prompt", "p", "", "The task")
	flags.StringVar(&options.promptFile, "prompt-file", "", "File that holds the task, or - for stdin")
	flags.BoolVar(&options.resume, "resume", false, "Go on with the last task; a prompt is added to it, such as an answer")
	addDetachFlag(cmd, &options.detach)
	addFormatFlag(cmd, &options.format, formatText)
	flags.IntSliceVar(&options.assignment.Selection.Numbers, "issue", nil, "Work on this issue")
	flags.StringVar(&options.assignment.Selection.Label, "label", "", "Work on the open issues with this label")
	flags.IntVar(&options.parallel, "parallel", 1, "Work on this many issues at once")
	flags.BoolVar(&options.swarm, "swarm", false, "Run each issue as a job on the current context's Swarm")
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

func checkLimits(cmd *cobra.Command, task run.Task, limits publish.WaitLimits) error {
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
	options.task.IdleBoundsRetries = cmd.Flags().Changed("idle-timeout")
	if options.swarm {
		if err := checkSwarmFlags(cmd, args, options.start.Mode); err != nil {
			return err
		}
	}
	switch {
	case options.swarm && work.Selection.Empty():
		return usage(cmd, "--swarm needs --issue or --label")
	case options.resume && (len(args) == 0 || !work.Selection.Empty()):
		return usage(cmd, "--resume takes a branch, and no --issue or --label")
	case len(args) == 0 && work.Selection.Empty():
		return usage(cmd, "name a branch, or pass --issue or --label")
	case len(work.Selection.Numbers) > 0 && work.Selection.Label != "":
		return usage(cmd, "pass either --issue or --label")
	case options.parallel < 1, options.parallel > 1 && len(args) > 0:
		return usage(cmd, "--parallel takes 1 or more, and no branch")
	case len(args) == 0 && options.start.FromCheckpoint != "":
		return usage(cmd, "--from-checkpoint needs the name of the new branch")
	case inline && inFile:
		return usage(cmd, "pass either --prompt or --prompt-file")
	}
	work.Publish = work.Publish || work.Options.Wait || work.Options.Draft || work.Options.Check.Enabled || len(args) == 0
	options.task.MustCommit = work.Publish || !work.Selection.Empty() || !inline && !inFile && !options.resume
	err = cmp.Or(checkLimits(cmd, options.task, work.Options.Limits), readCheckFlags(cmd, &work.Options.Check))
	if err != nil || !inline && !inFile {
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

// runJob does a job in this process or, with detach, in the background.
func (a *app) runJob(ctx context.Context, cmd *cobra.Command, ops *operations, job supervisor.Job, as format, detach bool) error {
	if detach {
		return a.detach(ctx, cmd, ops, job, as)
	}
	s, err := ops.supervisor()
	if err != nil {
		return err
	}
	return runPrinter{out: a.Out(), events: ops.events, format: as}.carryOut(ctx, s, job)
}
