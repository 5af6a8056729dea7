package cli

import (
	"os"

	"github.com/spf13/cobra"
)

// reserveStdout keeps the standard output for results, by pointing os.Stdout at the standard error for
// as long as a command runs. Compose's builders print their progress to os.Stdout, and have no option
// to do otherwise. Our own results go through the Docker CLI's stream, which holds the real file.
func reserveStdout(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		reserveStdout(sub)
	}
	run := cmd.RunE
	// Compose's own command line prints some of its results to os.Stdout.
	if run == nil || cmd.Name() == "compose" {
		return
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		stdout := os.Stdout
		os.Stdout = os.Stderr
		defer func() { os.Stdout = stdout }()
		return run(cmd, args)
	}
}
