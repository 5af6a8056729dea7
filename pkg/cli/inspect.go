package cli

import (
	"context"
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

func (a *app) inspectCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "inspect [BRANCH]",
		Short:             "Print a sandbox's state, ports, services and saved work as JSON",
		Args:              between(1, 1),
		ValidArgsFunction: complete(sandboxes, nil),
		RunE: a.withSandbox(func(ctx context.Context, ops *operations, link *workspace.Link, _ []string) error {
			details, err := ops.lister.Inspect(ctx, link.Record())
			if err != nil {
				return err
			}
			encoder := json.NewEncoder(a.Out())
			encoder.SetIndent("", "    ")
			encoder.SetEscapeHTML(false)
			return encoder.Encode(details)
		}),
	}
}
