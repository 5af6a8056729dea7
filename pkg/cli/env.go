package cli

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

func (a *app) envCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "env [BRANCH]",
		Short: "Print a sandbox's addresses as variables, for tools on the host",
		Long: `Print a sandbox's addresses as NAME=value lines, for tools on the host.

They are its ports, the variables whose addresses were rewritten, and those that
point a plain docker compose at it. To load them in a shell:

    set -a; eval "$(docker sandbox env BRANCH)"; set +a`,
		Args:              between(1, 1),
		ValidArgsFunction: complete(sandboxes, nil),
		RunE: a.withSandbox(func(_ context.Context, _ *operations, link *workspace.Link, _ []string) error {
			variables, _, err := store.Read[map[string]string](link.Record().HostVariablesFile())
			if err != nil {
				return fmt.Errorf("%w; `docker sandbox start -d %s` writes it again", err, text.Quote(link.Record().Branch))
			}
			fmt.Fprintf(a.Out(), "SANDBOX_HOST=%s\n", names.Loopback)
			for _, port := range link.Record().Ports {
				fmt.Fprintf(a.Out(), "%s=%d\n", port.Variable(), port.Published)
			}
			printed := slices.DeleteFunc(slices.Sorted(maps.Keys(variables)), func(name string) bool { return !config.IsVariableName(name) })
			for _, name := range printed {
				fmt.Fprintf(a.Out(), "%s=%s\n", name, text.Quote(variables[name]))
			}
			if len(printed) > 0 {
				fmt.Fprintf(a.Out(), "%s=%s\n", loadedVariable, strings.Join(printed, ","))
			}
			a.noteRemotePorts(link.Record())
			return nil
		}),
	}
}

// loadedVariable lists the variables that `env` has given a shell.
const loadedVariable = "SANDBOX_VARIABLES"

// forgetSandboxVariables keeps one sandbox's addresses, in a shell that has loaded them, out of every definition.
func forgetSandboxVariables() {
	for name := range strings.SplitSeq(os.Getenv(loadedVariable), ",") {
		_ = os.Unsetenv(name)
	}
}
