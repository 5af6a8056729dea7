package cli

import (
	"context"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

func (a *app) networkCommand() *cobra.Command {
	return group("network", "See what a contained sandbox has tried to reach", a.networkLogCommand())
}

func (a *app) networkLogCommand() *cobra.Command {
	var as format
	cmd := &cobra.Command{
		Use:               "log [OPTIONS] [BRANCH]",
		Short:             "Show the hosts that a sandbox's gateway has allowed and denied",
		Args:              between(1, 1),
		ValidArgsFunction: complete(sandboxes, nil),
		RunE: a.withSandbox(func(ctx context.Context, _ *operations, link *workspace.Link, _ []string) error {
			requests, err := link.Stack().NetworkLog(ctx)
			if err != nil {
				return err
			}
			err = printRows(a.Out(), as, requests, []string{"RESULT", "HOST", "SERVICE", "REQUESTS", "LAST"}, requestRow)
			if advice := gateway.Advice(gateway.Denied(requests, time.Time{})); advice != "" && as != formatJSON {
				link.Events().Say("\n%s", advice)
			}
			return err
		}),
	}
	addFormatFlag(cmd, &as, formatTable)
	return cmd
}

func requestRow(r gateway.Request) []string {
	result := "allowed"
	if !r.Allowed {
		result = "denied (" + r.Reason + ")"
	}
	return []string{result, r.Address(), r.Service, strconv.Itoa(r.Count), text.Ago(r.Time)}
}
