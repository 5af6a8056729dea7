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

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandbox"
)

type runOptions struct {
	agent      agent.Options
	task       agent.Task
	promptFile string
	format     string
}

func (a *app) runCommand() *cobra.Command {
	options := runOptions{format: "text"}
	cmd := &cobra.Command{
		Use:   "run [OPTIONS] BRANCH",
		Short: "Have an agent work on a task, unattended, until it is done",
		Long: `Have an agent work on a task, unattended, until it is done.

Each round syncs in, runs the agent and syncs out. A run that reaches a limit exits with code 4.`,
		Args:              between(1, 1),
		ValidArgsFunction: complete(branches, nil),
		PreRunE:           func(cmd *cobra.Command, _ []string) error { return a.checkRun(cmd, &options) },
		RunE: a.withManager(func(ctx context.Context, m *sandbox.Manager, args []string) error {
			chosen, err := options.agent.Choose(m, options.task)
			if err != nil {
				return err
			}
			session, err := chosen.Start(ctx, m, args[0], options.agent.Start)
			if err != nil {
				return err
			}
			defer session.Close()
			summary, err := session.Run(ctx, options.task)
			return errors.Join(err, a.printSummary(summary, options.format))
		}),
	}
	flags := cmd.Flags()
	flags.StringVarP(&options.task.Prompt, "prompt", "p", "", "The task")
	flags.StringVar(&options.promptFile, "prompt-file", "", "File that holds the task, or - for stdin")
	choiceFlag(cmd, &options.format, "format", "text or json", "text", "json")
	addTaskFlags(cmd, &options.agent, &options.task)
	addStartFlags(cmd, &options.agent.Start)
	return cmd
}

func addTaskFlags(cmd *cobra.Command, options *agent.Options, task *agent.Task) {
	addAgentFlag(cmd, options)
	addModelFlag(cmd, options)
	flags := cmd.Flags()
	flags.IntVar(&task.Iterations, "iterations", 10, "Stop after this many rounds")
	flags.DurationVar(&task.Timeout, "timeout", 0, "Stop after this long, such as 45m")
	flags.DurationVar(&task.IdleTimeout, "idle-timeout", 15*time.Minute, "Stop when the agent prints nothing for this long")
	flags.Float64Var(&task.MaxCost, "max-cost", 0, "Stop after spending this many US dollars")
	flags.StringVar(&task.Verify, "verify", "", "Shell command that must pass in the workspace before completion counts")
}

func checkLimits(cmd *cobra.Command, task agent.Task) error {
	if task.Iterations < 1 || task.Timeout < 0 || task.IdleTimeout < 0 || !(task.MaxCost >= 0) {
		return usage(cmd, "--iterations must be 1 or more, and the other limits 0 or more")
	}
	return nil
}

func (a *app) checkRun(cmd *cobra.Command, options *runOptions) (err error) {
	if err := checkLimits(cmd, options.task); err != nil {
		return err
	}
	if cmd.Flags().Changed("prompt") == cmd.Flags().Changed("prompt-file") {
		return usage(cmd, "pass either --prompt or --prompt-file")
	}
	var source io.Reader = strings.NewReader(options.task.Prompt)
	if options.promptFile == "-" {
		source = a.In()
	} else if options.promptFile != "" {
		file, err := os.Open(options.promptFile)
		if err != nil {
			return fmt.Errorf("--prompt-file: %w", err)
		}
		defer file.Close()
		source = file
	}
	options.task.Prompt, err = agent.ReadPrompt(source)
	return err
}
