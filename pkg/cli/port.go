package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

func (a *app) portCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "port [BRANCH] [SERVICE [PORT[/PROTOCOL]]]",
		Short:             "Print where a sandbox's ports are published",
		Args:              between(1, 3),
		ValidArgsFunction: complete(sandboxesOrServices, serviceOfSandbox, nil),
		RunE: a.withSandbox(func(_ context.Context, _ *operations, link *workspace.Link, args []string) error {
			if err := link.Stack().Check(args[:min(len(args), 1)]...); err != nil {
				return err
			}
			sandbox := link.Record()
			ports := slices.DeleteFunc(slices.Clone(sandbox.Ports), func(port names.Port) bool { return !selects(args, port) })
			if len(ports) == 0 && len(args) > 0 {
				return fmt.Errorf("service %q publishes no port%s; see `docker sandbox port %s`", args[0], strings.Join(append([]string{""}, args[1:]...), " "), text.Quote(sandbox.Branch))
			}
			for _, port := range ports {
				// As with `docker port`, each argument drops the column that it selects by.
				columns := []string{port.Service + " ", fmt.Sprintf("%d/%s -> ", port.Target, port.Protocol), address(port)}
				fmt.Fprintln(a.Out(), strings.Join(columns[len(args):], ""))
			}
			a.noteRemotePorts(sandbox)
			return nil
		}),
	}
}

func (a *app) noteRemotePorts(sandbox state.Record) {
	if sandbox.Engine.Remote() {
		a.events().Say("The ports are on the engine's machine, %s.", sandbox.Engine.Machine())
	}
}

func selects(args []string, port names.Port) bool {
	if len(args) < 2 {
		return len(args) == 0 || port.Service == args[0]
	}
	target, protocol, _ := strings.Cut(args[1], "/")
	return port.Service == args[0] && strconv.Itoa(port.Target) == target && (protocol == "" || protocol == port.Protocol)
}

func address(port names.Port) string { return names.Loopback + ":" + strconv.Itoa(port.Published) }
