// Package about says what this program is, to users and to Docker.
//
// Docker asks for the plugin's metadata before each command, in a process of its own.
// Answering from this package's init skips that of Compose and its dependencies, which is
// most of such a process's time. Go runs it first only while it imports so little.
package about

import (
	"os"
	"strconv"
)

// The plugin's metadata.
const (
	SchemaVersion = "0.1.0"
	Vendor        = "docker-sandbox"
	Description   = "Give a git branch its own worktree, stack and agent"
)

// Version is set by the linker, so it is empty in other programs that use our commands.
var Version string

func init() {
	if Version != "" && len(os.Args) == 2 && os.Args[1] == "docker-cli-plugin-metadata" {
		_, _ = os.Stdout.WriteString(`{"SchemaVersion":"` + SchemaVersion + `","Vendor":"` + Vendor +
			`","Version":` + strconv.Quote(Version) + `,"ShortDescription":"` + Description + "\"}\n")
		os.Exit(0)
	}
}
