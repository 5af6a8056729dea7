package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/doctor"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

func (a *app) doctorCommand() *cobra.Command {
	var deep bool
	cmd := &cobra.Command{
		Use:   "doctor [OPTIONS]",
		Short: "Check the engine, git, the configuration, ports and leftovers",
		Long: `Check the engine, git, the plugin, the configuration, ports and leftovers.

Each finding comes with its fix, and nothing is changed. A problem makes the exit
code 1; a warning does not.

With --deep, a throwaway sandbox proves the basics on your own set-up: the bind,
file ownership, the cover over .git, a commit in each direction, the agent's layer,
a build and a port. That report has no secrets, and can go in a bug report.`,
		Args:              between(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return interruptible(cmd.Context(), func(ctx context.Context) error {
				ops, noRepo := a.operations(ctx)
				d := doctor.Doctor{
					Engines: ops.engines, States: ops.states, Starter: ops.starter, Lister: ops.lister, Remover: ops.remover,
					NoRepo: noRepo, Name: cmd.Parent().Name(), Version: currentVersion(),
					Deep: deep, ToolsFor: ops.doctorTools, Events: ops.events,
				}
				problems := 0
				d.Examine(ctx, func(topic string, finding doctor.Finding) {
					if finding.Level == doctor.Problem {
						problems++
					}
					a.printFinding(topic, finding)
				})
				if problems > 0 {
					return fmt.Errorf("found %s", text.Count(problems, "problem"))
				}
				return nil
			})
		},
	}
	cmd.Flags().BoolVar(&deep, "deep", false, "Also prove the basics in a throwaway sandbox")
	return cmd
}

func (a *app) printFinding(topic string, finding doctor.Finding) {
	message := strings.TrimSpace(finding.Text)
	if len(finding.Fixes) > 0 {
		message += "\nFix: " + strings.Join(finding.Fixes, "\n")
	}
	heading := fmt.Sprintf("%-8s %-10s ", finding.Level, topic)
	fmt.Fprintln(a.Out(), heading+strings.ReplaceAll(text.Printable(message), "\n", "\n"+strings.Repeat(" ", len(heading))))
}
