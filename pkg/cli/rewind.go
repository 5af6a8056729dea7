package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/checkpoint"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

func (a *app) rewindCommand() *cobra.Command {
	var options checkpoint.RewindOptions
	cmd := &cobra.Command{
		Use:   "rewind [OPTIONS] BRANCH [NAME]",
		Short: "Take a sandbox's code and data back to a checkpoint",
		Long: `Take a sandbox's code and data back to a checkpoint, by default the newest.

It first takes a checkpoint of the present state, so a second rewind undoes the first.
The branch and the worktree on the host go back too, and the services are restarted.`,
		Args:              between(1, 2),
		ValidArgsFunction: complete(sandboxes, checkpointNames, nil),
		RunE: a.withSandbox(func(ctx context.Context, ops *operations, link *workspace.Link, args []string) error {
			options.Name = optional(args)
			rewound, err := ops.rewinder.Rewind(ctx, link, options)
			if err != nil {
				return err
			}
			branch := link.Record().Branch
			fmt.Fprintf(a.Out(), "Rewound %s to %s\n", text.Printable(branch), rewound.Checkpoint)
			ops.events.Say("`docker sandbox rewind %s %s` undoes this.", text.Quote(branch), text.Quote(rewound.Undo))
			if rewound.IsStopped {
				ops.events.Say("The sandbox is still stopped; `docker sandbox start -d %s` starts it.", text.Quote(branch))
			}
			return nil
		}),
	}
	flags := cmd.Flags()
	flags.BoolVar(&options.CodeOnly, "code-only", false, "Leave the data as it is")
	flags.BoolVar(&options.DataOnly, "data-only", false, "Leave the commits and the files as they are")
	flags.BoolVarP(&options.Yes, "yes", "y", false, "End the shells in services without asking")
	addForceFlag(cmd, &options.Force)
	refuseTogether(cmd, "code-only", "data-only")
	return cmd
}
