package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

func (a *app) envCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "env BRANCH",
		Short:             "Print a sandbox's addresses as NAME=value lines, for tools on the host",
		Args:              between(1, 1),
		ValidArgsFunction: complete(sandboxes, nil),
		RunE: a.withSandbox(func(_ context.Context, _ *operations, link *workspace.Link, _ []string) error {
			fmt.Fprintf(a.Out(), "SANDBOX_HOST=%s\n", names.Loopback)
			for _, port := range link.Record().Ports {
				fmt.Fprintf(a.Out(), "%s=%d\n", port.Variable(), port.Published)
			}
			a.noteRemotePorts(link.Record())
			return nil
		}),
	}
}
