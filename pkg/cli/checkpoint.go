package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/checkpoint"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

func (a *app) checkpointCommand() *cobra.Command {
	var list, remove bool
	var as format
	cmd := &cobra.Command{
		Use:   "checkpoint [OPTIONS] [BRANCH] [NAME]",
		Short: "Keep a sandbox's code and data as they are now, to rewind to later",
		Long: `Keep a sandbox's code and data as they are now, to rewind to later.

It prints the checkpoint's name. Services that are writing are paused for a moment.
A checkpoint is also taken before each round of a run, and each interactive agent.`,
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case list:
				return between(1, 1)(cmd, args)
			case cmd.Flags().Changed("format"):
				return usage(cmd, "--format goes with --list")
			case remove && len(args) < 2:
				return usage(cmd, "name the checkpoint to delete")
			case len(args) == 2:
				if err := checkpoint.CheckName(args[1]); err != nil {
					return usage(cmd, "%v", err)
				}
			}
			return between(1, 2)(cmd, args)
		},
		ValidArgsFunction: complete(sandboxes, checkpointNames, nil),
		RunE: a.withSandbox(func(ctx context.Context, ops *operations, link *workspace.Link, args []string) error {
			name := optional(args)
			switch {
			case list:
				return a.listCheckpoints(link, as)
			case remove:
				if err := ops.checkpoints.Delete(ctx, link, name); err != nil {
					return err
				}
				fmt.Fprintln(a.Out(), "Deleted", name)
				return nil
			}
			taken, err := ops.checkpoints.Take(ctx, link, name)
			if err == nil {
				fmt.Fprintln(a.Out(), taken.Name)
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&list, "list", false, "List the checkpoints, oldest first")
	cmd.Flags().BoolVar(&remove, "delete", false, "Delete the checkpoint of that name")
	addFormatFlag(cmd, &as, formatTable)
	refuseTogether(cmd, "list", "delete")
	return cmd
}

// optional returns the only argument, or "".
func optional(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

func (a *app) listCheckpoints(link *workspace.Link, as format) error {
	list, err := checkpoint.List(link.Record(), link.Events())
	if err != nil {
		return err
	}
	return printRows(a.Out(), as, list, []string{"NAME", "TAKEN", "CODE", "DATA", "WHY"}, func(c checkpoint.Info) []string {
		code, data := c.Commit.Short(), "none"
		if c.Uncommitted {
			code += " + edits"
		}
		if c.Data {
			data = text.Size(c.DataSize)
		}
		return []string{c.Name, text.Ago(c.Time), code, data, c.Reason}
	})
}
