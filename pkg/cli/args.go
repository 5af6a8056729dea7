package cli

import (
	"fmt"
	"math"
	"slices"

	dockercli "github.com/docker/cli/cli"
	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

const unlimited = math.MaxInt

func usage(cmd *cobra.Command, format string, args ...any) error {
	return dockercli.StatusError{
		StatusCode: exitUsage,
		Status:     fmt.Sprintf("%s\n\nUsage:  %s\n\nRun '%s --help' for more information", fmt.Sprintf(format, args...), cmd.UseLine(), cmd.CommandPath()),
	}
}

// between accepts from least to most arguments.
func between(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return usage(cmd, "%q is missing an argument", cmd.CommandPath())
		case len(args) > most:
			return usage(cmd, "unexpected argument %q", args[most])
		}
		return nil
	}
}

func subcommandOnly(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, sub := range cmd.Commands() {
		names = append(names, sub.Name())
	}
	return usage(cmd, "unknown command %q; did you mean %q?", args[0], config.Nearest(args[0], names))
}

// choice is a flag that takes one of a few words.
type choice[T ~string] struct {
	value   *T
	allowed []string
}

func (c choice[T]) String() string { return string(*c.value) }
func (choice[T]) Type() string     { return "string" }

func (c choice[T]) Set(word string) error {
	if !slices.Contains(c.allowed, word) {
		return fmt.Errorf("use one of %q", c.allowed)
	}
	*c.value = T(word)
	return nil
}

func choiceFlag[T ~string](cmd *cobra.Command, value *T, name, help string, allowed ...string) {
	cmd.Flags().Var(choice[T]{value: value, allowed: allowed}, name, help)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
}
