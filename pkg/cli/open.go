package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/cli/go-gh/v2/pkg/browser"
	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

func (a *app) openCommand() *cobra.Command {
	var printOnly bool
	cmd := &cobra.Command{
		Use:               "open [OPTIONS] [BRANCH] [SERVICE]",
		Short:             "Open a sandbox's app in the browser",
		Args:              between(1, 2),
		ValidArgsFunction: complete(sandboxesOrServices, serviceOfSandbox, nil),
		RunE: a.withSandbox(func(ctx context.Context, _ *operations, link *workspace.Link, args []string) error {
			if err := link.Stack().Check(args...); err != nil {
				return err
			}
			sandbox := link.Record()
			port, err := portToOpen(sandbox, strings.Join(args, ""))
			if err != nil {
				return err
			}
			url, _ := sandbox.URL(port)
			a.noteRemotePorts(sandbox)
			if !printOnly {
				if _, err := link.Stack().Running(ctx, port.Service); err != nil {
					return err
				}
			}
			fmt.Fprintln(a.Out(), url)
			if printOnly {
				return nil
			}
			if err := browser.New(os.Getenv("BROWSER"), a.Err(), a.Err()).Browse(url); err != nil {
				return fmt.Errorf("no browser could be opened: %w; set BROWSER, or open that address yourself", err)
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&printOnly, "print", false, "Only print the URL")
	return cmd
}

// frontEndNames are the usual names of the service that a person visits, the likeliest first.
var frontEndNames = []string{"proxy", "nginx", "caddy", "frontend", "web", "ui", "client", "app", names.Workspace, "server", "api", "backend"}

// portToOpen returns a port of service or, for "", of the one that looks most like the app.
func portToOpen(sandbox state.Record, service string) (names.Port, error) {
	ports := sandbox.StartedPorts()
	if service != "" {
		ports = slices.DeleteFunc(slices.Clone(sandbox.Ports), func(port names.Port) bool { return port.Service != service })
	}
	ports = slices.DeleteFunc(ports, func(port names.Port) bool {
		_, isWeb := sandbox.URL(port)
		return !isWeb
	})
	if len(ports) == 0 {
		who := fmt.Sprintf("sandbox %q", sandbox.Branch)
		if service != "" {
			who = fmt.Sprintf("service %q", service)
		}
		return names.Port{}, fmt.Errorf("%s publishes no port for a browser; see `docker sandbox port %s`, "+
			"or list an app that is started in the workspace under `workspace.ports` in %s", who, text.Quote(sandbox.Branch), config.FileName)
	}
	rank := func(port names.Port) uint { return uint(slices.Index(frontEndNames, port.Service)) } // any other name comes last
	return slices.MinFunc(ports, func(a, b names.Port) int { return cmp.Compare(rank(a), rank(b)) }), nil
}
