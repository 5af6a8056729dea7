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

// refuseTogether makes it a mistake in usage to pass a flag with any of others. cmd must have its Args.
func refuseTogether(cmd *cobra.Command, flag string, others ...string) {
	validate := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		for _, other := range others {
			if cmd.Flags().Changed(flag) && cmd.Flags().Changed(other) {
				return usage(cmd, "pass either --%s or --%s", flag, other)
			}
		}
		return validate(cmd, args)
	}
}

// firstNames accepts no argument before any "--", or a first one that is among the names.
func firstNames(noun string, names []string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 || cmd.ArgsLenAtDash() == 0 || slices.Contains(names, args[0]) {
			return nil
		}
		return usage(cmd, "unknown %s %q; use %s", noun, args[0], oneOf(names))
	}
}

func subcommandOnly(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			names = append(names, sub.Name())
		}
	}
	return usage(cmd, "unknown command %q; did you mean %q?", args[0], config.Nearest(args[0], names))
}
