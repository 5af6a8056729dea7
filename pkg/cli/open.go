package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/cli/go-gh/v2/pkg/browser"
	"github.com/spf13/cobra"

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
			port, err := sandbox.PortToOpen(strings.Join(args, ""))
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
			// With any writer but a file, this would wait for the browser to end.
			if err := browser.New(os.Getenv("BROWSER"), os.Stderr, os.Stderr).Browse(url); err != nil {
				return fmt.Errorf("no browser could be opened: %w; set BROWSER, or open that address yourself", err)
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&printOnly, "print", false, "Only print the URL")
	return cmd
}
