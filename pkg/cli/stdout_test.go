package cli

import (
	"os"
	"testing"

	"github.com/spf13/cobra"
	"gotest.tools/v3/assert"
)

func TestOnlyTheComposeCommandWritesToTheProcessesStdout(t *testing.T) {
	// `go test -json` makes the two the same file.
	stdout := os.Stdout
	stderr := os.Stderr
	defer func() { os.Stderr = stderr }()
	os.Stderr = new(os.File)

	for name, want := range map[string]*os.File{"start": os.Stderr, "compose": stdout} {
		var during *os.File
		root := group("sandbox", "", &cobra.Command{Use: name, RunE: func(*cobra.Command, []string) error {
			during = os.Stdout
			return nil
		}})
		reserveStdout(root)
		root.SetArgs([]string{name})
		assert.NilError(t, root.Execute())
		assert.Check(t, during == want, name)
		assert.Check(t, os.Stdout == stdout, name)
	}
}
