package engine

import (
	"context"

	commands "github.com/docker/compose/v2/cmd/compose"
	"github.com/docker/compose/v2/cmd/prompt"
	"github.com/docker/compose/v2/pkg/compose"
	"github.com/spf13/cobra"
)

// RunCompose runs Compose's own command line, on the user's streams.
func (e *Engine) RunCompose(ctx context.Context, args []string) error {
	quietWarnings()
	backend := compose.NewComposeService(e.cli, compose.WithPrompt(prompt.NewPrompt(e.cli.In(), e.cli.Out()).Confirm))
	// Compose's command expects to have a parent.
	root := &cobra.Command{Use: "docker", TraverseChildren: true, SilenceErrors: true, SilenceUsage: true}
	root.AddCommand(commands.RootCommand(e.cli, backend))
	root.SetArgs(append([]string{commands.PluginName}, args...))
	root.SetOut(e.cli.Out())
	return root.ExecuteContext(ctx)
}
