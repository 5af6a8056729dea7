package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/scenario"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

func (a *app) scenarioProvisionCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "provision TARGET",
		Short:             "Set up a scenario's sandbox, and leave it running to explore",
		Args:              between(1, 1),
		ValidArgsFunction: complete(scenarios, nil),
		RunE: a.withRunner(&scenarioOptions{}, func(ctx context.Context, runner *scenario.Runner, args []string) error {
			found, err := findScenario(runner, args[0])
			if err != nil {
				return err
			}
			s, err := runner.Provision(ctx, found)
			if s == nil {
				return err
			}
			defer s.Close()
			if err != nil {
				return fmt.Errorf("%w\nLook around with `docker sandbox shell %s`", err, text.Quote(s.Branch))
			}
			defer s.Events.Say("Explore it with `docker sandbox shell %[1]s`, and remove it with `docker sandbox clean %[1]s`.", text.Quote(s.Branch))
			record, _, _ := newStore(s.Repo, s.Events).Find(ctx, s.Branch)
			return a.printReady(record)
		}),
	}
}
