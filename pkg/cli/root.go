// Package cli is the command line of docker sandbox.
package cli

import (
	"strings"

	"github.com/docker/cli/cli/command"
	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/about"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// NewRootCommand returns the `sandbox` command with all its subcommands.
func NewRootCommand(dockerCLI command.Cli) *cobra.Command {
	a := newApp(dockerCLI)
	engine.FormatWarnings()
	root := group("sandbox", about.Description, a.superviseCommand(), a.relayCommand(), a.swarmJobCommand(), a.swarmJanitorCommand())
	sections := a.sections()
	for _, s := range sections {
		root.AddCommand(s.commands...)
	}
	groupHelp(root, sections)
	addExamples(root, "")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return usage(cmd, "%v", err) })
	a.explainWaits(root)
	reserveStdout(root)
	a.supplyBranches(root)
	return root
}

// explainWaits has each command say which process it waits for, and tell others who it is.
func (a *app) explainWaits(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		a.explainWaits(sub)
	}
	run := cmd.RunE
	if run == nil {
		return
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		// The first argument is a branch. The others may be private.
		words := append([]string{cmd.CommandPath()}, args[:min(len(args), 1)]...)
		cmd.SetContext(store.WithCaller(cmd.Context(), store.Caller{
			Command: strings.Join(words, " "),
			Waiting: func(holder string) { a.events().Say("Waiting for %s", holder) },
		}))
		return run(cmd, args)
	}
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
