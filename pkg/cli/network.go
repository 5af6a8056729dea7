package cli

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandbox"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/ui"
)

func (a *app) networkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "network",
		Short: "See what a contained sandbox has tried to reach",
		Args:  subcommandOnly,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.networkLogCommand())
	return cmd
}

func (a *app) networkLogCommand() *cobra.Command {
	format := "table"
	cmd := &cobra.Command{
		Use:               "log [OPTIONS] BRANCH",
		Short:             "Show the hosts that a sandbox's gateway has allowed and denied",
		Args:              between(1, 1),
		ValidArgsFunction: complete(sandboxes, nil),
		RunE: a.withSandbox(func(ctx context.Context, s *sandbox.Sandbox, _ []string) error {
			requests, err := s.NetworkLog(ctx)
			if err != nil {
				return err
			}
			if format == "table" {
				a.printRequests(requests)
				return nil
			}
			for _, request := range requests {
				if err := printJSON(a.Out(), request); err != nil {
					return err
				}
			}
			return nil
		}),
	}
	choiceFlag(cmd, &format, "format", "table or json", "table", "json")
	return cmd
}

func (a *app) printRequests(requests []gateway.Request) {
	rows := [][]string{{"RESULT", "HOST", "SERVICE", "REQUESTS", "LAST"}}
	for _, r := range requests {
		result := "allowed"
		if !r.Allowed {
			result = "denied (" + r.Reason + ")"
		}
		rows = append(rows, []string{result, ui.Printable(r.Address()), r.Service, strconv.Itoa(r.Count), ui.Ago(r.Time)})
	}
	fmt.Fprint(a.Out(), ui.Table(rows))
	if advice := gateway.Advice(gateway.Denied(requests, time.Time{})); advice != "" {
		a.console().Say("\n%s", advice)
	}
}
