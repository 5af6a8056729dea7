package engine

import (
	"context"

	"github.com/docker/cli/cli/command"
	commands "github.com/docker/compose/v2/cmd/compose"
	"github.com/docker/compose/v2/cmd/prompt"
	"github.com/docker/compose/v2/pkg/api"
	"github.com/docker/compose/v2/pkg/compose"
	"github.com/spf13/cobra"
)

// RunCompose runs Compose's own command line, on the user's streams.
// checkFiles gets the values of --file before Compose reads them, and can refuse them.
func (e *Engine) RunCompose(ctx context.Context, args []string, hooks RemovalHooks, checkFiles func([]string) error) error {
	quietWarnings()
	e.avoidUnusableBuildx()
	return guardBuilds(ctx, func(ctx context.Context) error {
		backend := &announcing{hooks: hooks, ask: prompt.NewPrompt(e.cli.In(), e.cli.Out()).Confirm}
		backend.Compose = compose.NewComposeService(e.cli, compose.WithPrompt(func(question string, preset bool) (bool, error) {
			return backend.confirm(ctx, question, preset)
		}))
		return runCommandLine(ctx, e.cli, backend, args, checkFiles)
	})
}

func runCommandLine(ctx context.Context, cli command.Cli, backend api.Compose, args []string, checkFiles func([]string) error) error {
	composeCommand := commands.RootCommand(cli, backend)
	// Compose's command expects to have a parent, whose hook it runs once the flags are parsed.
	root := &cobra.Command{
		Use: "docker", TraverseChildren: true, SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(*cobra.Command, []string) error {
			files, err := composeCommand.Flags().GetStringArray("file")
			if err != nil {
				return err
			}
			return checkFiles(files)
		},
	}
	root.AddCommand(composeCommand)
	root.SetArgs(append([]string{commands.PluginName}, args...))
	root.SetOut(cli.Out())
	return root.ExecuteContext(ctx)
}
