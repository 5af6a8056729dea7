package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/publish"
)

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

func checkLimits(cmd *cobra.Command, task agent.Task, options publish.Options) error {
	limits := options.Limits
	if task.Iterations < 1 || min(task.Timeout, task.IdleTimeout, limits.Timeout, limits.Grace) < 0 || limits.Fixes < 0 || !(task.MaxCost >= 0) {
		return usage(cmd, "--iterations must be 1 or more, and the other limits 0 or more")
	}
	return nil
}

// checkRun refuses flags that do not go together, settles what they imply, and reads the prompt.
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
	options.task.Prompt, err = agent.ReadPrompt(source)
	return err
}
