package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/docker/cli/cli/command"
	"github.com/docker/cli/cli/streams"
	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/relay"
)

// relayCommand runs another command for the dashboard or the MCP server.
func (a *app) relayCommand() *cobra.Command {
	return &cobra.Command{
		Use: relay.CommandName, Hidden: true, Args: between(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if a.relayedBy, err = a.program(cmd); err != nil {
				return err
			}
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // the front end may go before we end
			return relay.Serve(cmd.Context(), a.In(), a.Out(), func(ctx context.Context, caller *relay.Caller, args []string) relay.Exit {
				a.console = func() console { return caller }
				a.Cli = relayedCLI{Cli: a.Cli, out: streams.NewOut(caller), err: streams.NewOut(event.Reporter{Sink: caller})}
				top := cmd.Root()
				top.SetArgs(slices.Concat(strings.Fields(cmd.Parent().CommandPath())[1:], args))
				code, message := outcome(top.ExecuteContext(ctx))
				return relay.Exit{Code: code, Message: message}
			})
		},
	}
}

// relayedCLI has no input, and other streams for its output.
type relayedCLI struct {
	command.Cli
	out, err *streams.Out
}

func (c relayedCLI) In() *streams.In   { return streams.NewIn(io.NopCloser(strings.NewReader(""))) }
func (c relayedCLI) Out() *streams.Out { return c.out }
func (c relayedCLI) Err() *streams.Out { return c.err }

// program returns our command line with its global flags, up to the name of cmd, so that we can run ourselves again.
func (a *app) program(cmd *cobra.Command) (relay.Program, error) {
	if a.relayedBy != nil {
		return a.relayedBy, nil
	}
	executable, err := os.Executable()
	for at := 1; at < len(os.Args); at++ {
		if os.Args[at] == cmd.CalledAs() && (at == 1 || os.Args[at-1] == cmd.Parent().Name()) {
			return slices.Concat([]string{executable}, os.Args[1:at]), err
		}
	}
	return nil, errors.New("this program cannot run itself again, as its command line does not hold the command")
}
