package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/check"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

func (a *app) scenarioProvisionCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "provision TARGET",
		Short:             "Set up a scenario's sandbox, and leave it running to explore",
		Args:              between(1, 1),
		ValidArgsFunction: complete(scenarios, nil),
		RunE: a.withChecker(&scenarioOptions{}, func(ctx context.Context, checker *check.Checker, args []string) error {
			found, err := findScenario(checker, args[0])
			if err != nil {
				return err
			}
			link, err := checker.Runner.Provision(ctx, found)
			if link == nil {
				return err
			}
			defer link.Close()
			branch := text.Quote(link.Record().Branch)
			if err != nil {
				return fmt.Errorf("%w\nLook around with `docker sandbox shell %s`", err, branch)
			}
			defer link.Events().Say("Explore it with `docker sandbox shell %[1]s`, "+
				"and remove it with `docker sandbox clean %[1]s`.", branch)
			return a.printReady(link.Record())
		}),
	}
}
