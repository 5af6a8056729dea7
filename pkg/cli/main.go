package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/docker/cli/cli-plugins/metadata"
	"github.com/docker/cli/cli-plugins/plugin"
	"github.com/docker/cli/cli/command"
	"github.com/docker/cli/cli/flags"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/about"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// Main runs the program, as a Docker plugin or on its own, and returns its exit code.
func Main() int {
	debug.SetGCPercent(400) // most commands then end before the first collection
	forgetSandboxVariables()
	dockerCLI, err := command.NewDockerCli()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return exitFailed
	}
	root := NewRootCommand(dockerCLI)
	root.Use = pluginName(os.Args[0])
	if plugin.RunningStandalone() {
		os.Args = slices.Concat(os.Args[:1], asPluginArgs(root.Use, os.Args[1:]))
	}
	err = plugin.RunPlugin(dockerCLI, root, metadata.Metadata{SchemaVersion: about.SchemaVersion, Vendor: about.Vendor, Version: currentVersion()})
	code, message := outcome(err)
	if message != "" {
		fmt.Fprintln(dockerCLI.Err(), text.Printable(message))
	}
	return code
}

var pluginFile = regexp.MustCompile(`^docker-([a-z][a-z0-9]*)$`)

// pluginName returns the name that Docker knows the executable by.
func pluginName(executable string) string {
	if match := pluginFile.FindStringSubmatch(strings.TrimSuffix(filepath.Base(executable), ".exe")); match != nil {
		return match[1]
	}
	return "sandbox"
}

// asPluginArgs puts the plugin's name after Docker's global flags, where Docker would.
func asPluginArgs(name string, args []string) []string {
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		return slices.Concat(args[:1], []string{name}, args[1:])
	}
	if len(args) == 1 && args[0] == "--version" {
		return []string{name, "version"}
	}
	if len(args) > 0 && args[0] == "help" {
		return slices.Concat([]string{name}, args[1:], []string{"--help"})
	}
	global := pflag.NewFlagSet("", pflag.ContinueOnError)
	global.SetOutput(io.Discard)
	global.SetInterspersed(false)
	flags.NewClientOptions().InstallFlags(global)
	at := 0
	if global.Parse(args) == nil {
		at = len(args) - global.NArg()
	}
	if len(args) > at+1 && args[at] == name { // we have run ourselves again
		return args
	}
	return slices.Insert(slices.Clone(args), at, name)
}
