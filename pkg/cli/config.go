package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
)

func (a *app) configCommand() *cobra.Command {
	var as format
	cmd := &cobra.Command{
		Use:   "config [OPTIONS] [BRANCH]",
		Short: "Print the Compose project that a branch's sandbox runs",
		Long: `Print the Compose project that a branch's sandbox runs.

It needs no engine, branch or worktree. Until the first start, ports are provisional.`,
		Args:              between(1, 1),
		ValidArgsFunction: complete(branches, nil),
		RunE: a.withOperations(func(ctx context.Context, ops *operations, args []string) error {
			generated, leftOut, err := ops.starter.Preview(ctx, args[0], ops.engines.Current())
			if err != nil {
				return err
			}
			for _, notice := range leftOut {
				ops.starter.Events.Say("%s", notice)
			}
			content, err := project.Render(generated, string(as))
			if err != nil {
				return err
			}
			_, err = a.Out().Write(content)
			return err
		}),
	}
	addFormatFlag(cmd, &as, formatYAML)
	return cmd
}
