package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/land"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/launcher"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/publish"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/run"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

func (a *app) landCommand() *cobra.Command {
	var options land.Options
	var choice launcher.Choice
	var as format
	task := run.Task{MustCommit: true}
	cmd := &cobra.Command{
		Use:   "land [OPTIONS] BRANCH...",
		Short: "Put branches on their local base, in order: all of them, or none",
		Long: `Put branches on their local base branch, in order: all of them, or none.

With --verify, the result must first pass in a throwaway sandbox. If it does not, the first
branch that breaks it is named. A conflict changes nothing, and exits with code 3.
Nothing is pushed, and the branches stay as they are.`,
		Args:              between(1, unlimited),
		ValidArgsFunction: complete(sandboxes),
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			// The command is for the combined result, and not for the agent's own sandbox.
			options.Verify, options.VerifyIdle = task.Verify, task.IdleTimeout
			task.IdleBoundsRetries = cmd.Flags().Changed("idle-timeout")
			if options.DataFrom != "" && options.Verify == "" {
				return usage(cmd, "--data-from needs --verify")
			} else if options.Force && !options.Clean {
				return usage(cmd, "--force needs --clean")
			}
			return checkLimits(cmd, task, publish.WaitLimits{Fixes: options.Fixes})
		},
		RunE: a.withOperations(func(ctx context.Context, ops *operations, branches []string) error {
			lander := ops.lander()
			if options.Fix {
				task.Verify = ""
				s, err := ops.supervisor()
				if err != nil {
					return err
				}
				if lander.Work, err = s.Series(choice, task); err != nil {
					return err
				}
			}
			result, err := lander.Land(ctx, branches, options)
			if result.Base == "" {
				return err
			}
			if as == formatJSON {
				return cmp.Or(err, printJSON(a.Out(), result))
			}
			printLanding(a.Out(), result)
			return err
		}),
	}
	flags := cmd.Flags()
	flags.BoolVar(&options.Squash, "squash", false, "Make one commit of each branch")
	flags.BoolVar(&options.DryRun, "dry-run", false, "Combine and verify, but leave the base where it is")
	flags.BoolVar(&options.Clean, "clean", false, "Then remove the sandboxes, with their worktrees and branches")
	flags.BoolVar(&options.Fix, "fix", false, "Hand a conflict or a failed --verify to that branch's agent, and try again")
	flags.IntVar(&options.Fixes, "fixes", 3, "With --fix, hand problems to an agent at most this often")
	flags.StringVar(&options.DataFrom, "data-from", "", "Verify on a copy of this sandbox's data, or for . your own stack's")
	flags.StringSliceVar(&options.Share, "share", nil, "Let this service reach the host")
	flags.BoolVar(&options.BranchDefinition, "branch-definition", false,
		"Show how the result's sandbox.yaml and Compose files differ, and use them")
	flags.BoolVarP(&options.Yes, "yes", "y", false, "With --clean, end open shells without asking")
	flags.BoolVarP(&options.Force, "force", "f", false, "With --clean, end any agent first")
	addFormatFlag(cmd, &as, formatText)
	addTaskFlags(cmd, &choice, &task)
	flags.Lookup("verify").Usage = "Shell command that must pass on the result, in a throwaway sandbox"
	refuseTogether(cmd, "fix", "dry-run", "branch-definition")
	_ = cmd.RegisterFlagCompletionFunc("data-from", complete(sandboxes))
	return cmd
}

func printLanding(out io.Writer, result land.Result) {
	heading := fmt.Sprintf("Landed on %s, which is now at %s", result.Base, result.To.Short())
	switch {
	case result.To == result.From:
		heading = fmt.Sprintf("Nothing to land on %s", result.Base)
	case result.DryRun:
		heading = fmt.Sprintf("Would land on %s", result.Base)
	}
	if result.Verified {
		heading += " (verified)"
	}
	var rows [][]string
	for _, branch := range result.Branches {
		what := text.Count(branch.Commits, "commit")
		if branch.Commits == 0 {
			what = "nothing new"
		}
		rows = append(rows, []string{branch.Branch, what})
	}
	fmt.Fprintf(out, "%s\n%s\n", text.Printable(heading), text.Indent(text.Table(rows)))
}
