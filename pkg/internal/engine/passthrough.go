package engine

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/docker/cli/cli/command"
	commands "github.com/docker/compose/v2/cmd/compose"
	"github.com/docker/compose/v2/cmd/prompt"
	"github.com/docker/compose/v2/pkg/api"
	"github.com/docker/compose/v2/pkg/compose"
	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
)

// RunCompose runs Compose's own command line, on the user's streams.
func (e *Engine) RunCompose(ctx context.Context, args []string, hooks RemovalHooks) error {
	quietWarnings()
	e.avoidUnusableBuildx()
	return guardBuilds(ctx, func(ctx context.Context) error {
		backend := &announcing{hooks: hooks, ask: prompt.NewPrompt(e.cli.In(), e.cli.Out()).Confirm}
		backend.Compose = compose.NewComposeService(e.cli, compose.WithPrompt(func(question string, preset bool) (bool, error) {
			return backend.confirm(ctx, question, preset)
		}))
		return runCommandLine(ctx, e.cli, backend, args)
	})
}

func runCommandLine(ctx context.Context, cli command.Cli, backend api.Compose, args []string) error {
	composeCommand := commands.RootCommand(cli, backend)
	// Compose's command expects to have a parent, whose hook it runs once the flags are parsed.
	root := &cobra.Command{
		Use: "docker", TraverseChildren: true, SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(*cobra.Command, []string) error {
			files, err := composeCommand.Flags().GetStringArray("file")
			if err != nil {
				return err
			}
			return checkAddedFiles(files)
		},
	}
	root.AddCommand(composeCommand)
	root.SetArgs(append([]string{commands.PluginName}, args...))
	root.SetOut(cli.Out())
	return root.ExecuteContext(ctx)
}

// checkAddedFiles applies a definition's limits to the files that the user gives after ours.
// A stream, such as /dev/stdin, can be read only once, and so is left to Compose.
func checkAddedFiles(files []string) error {
	if len(files) < 2 {
		return nil
	}
	added := slices.DeleteFunc(slices.Clone(files[1:]), func(file string) bool {
		info, err := os.Stat(file)
		return err != nil || !info.Mode().IsRegular()
	})
	return project.CheckComposeFiles(filepath.Dir(files[0]), added, types.NewMapping(os.Environ()))
}
