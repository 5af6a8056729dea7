package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/install"
)

func (a *app) installCommand() *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use:               "install [OPTIONS]",
		Short:             "Install this program as a Docker CLI plugin",
		Args:              between(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			executable, err := os.Executable()
			if err != nil {
				return err
			}
			result, err := install.Install(executable, name)
			if err != nil {
				return err
			}
			if result.Shadowed != "" {
				a.events().Say("%s belongs to another program and is left as it is. Ours comes first, through cliPluginsExtraDirs.", result.Shadowed)
			}
			fmt.Fprintf(a.Out(), "Installed %s\nTry `docker %s --help`\n", result.Path, name)
			return nil
		},
	}
	cmd.Flags().StringVar(&name, "name", "sandbox", "Command to install as")
	return cmd
}
