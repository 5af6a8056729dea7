// Package cli is the command line of docker sandbox.
package cli

import (
	"github.com/docker/cli/cli/command"
	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/about"
)

// NewRootCommand returns the `sandbox` command with all its subcommands.
func NewRootCommand(dockerCLI command.Cli) *cobra.Command {
	a := newApp(dockerCLI)
	root := group("sandbox", about.Description,
		a.startCommand(), a.stopCommand(), a.restartCommand(), a.cleanCommand(), a.pruneCommand(),
		a.listCommand(), a.inspectCommand(), a.logsCommand(), a.portCommand(), a.envCommand(), a.configCommand(),
		a.execCommand(), a.shellCommand(), a.composeCommand(), a.networkCommand(),
		a.agentCommand(), a.claudeCommand(), a.loginCommand(), a.runCommand(), a.publishCommand(),
		a.syncInCommand(), a.syncOutCommand(), a.diffCommand(),
		a.checkCommand(), a.scenarioCommand(),
		a.initCommand(), a.doctorCommand(), a.installCommand(), a.versionCommand(),
	)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return usage(cmd, "%v", err) })
	return root
}

// group returns a command that only holds others.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use:   name,
		Short: short,
		Args:  subcommandOnly,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(commands...)
	return cmd
}
