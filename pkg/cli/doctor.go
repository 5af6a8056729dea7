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
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the engine, git, the plugin, the configuration, ports and leftovers",
		Long: `Check the engine, git, the plugin, the configuration, ports and leftovers.

Each finding comes with its fix, and nothing is changed. A problem makes the exit
code 1; a warning does not.`,
		Args:              between(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return interruptible(cmd.Context(), func(ctx context.Context) error {
				ops, noRepo := a.operations(ctx)
				d := doctor.Doctor{
					Engines: ops.engines, States: ops.states, Starter: ops.starter, Lister: ops.lister, Remover: ops.remover,
					NoRepo: noRepo, Name: cmd.Parent().Name(), Version: currentVersion(),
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
}

func (a *app) printFinding(topic string, finding doctor.Finding) {
	message := strings.TrimSpace(finding.Text)
	if len(finding.Fixes) > 0 {
		message += "\nFix: " + strings.Join(finding.Fixes, "\n")
	}
	heading := fmt.Sprintf("%-8s %-10s ", finding.Level, topic)
	fmt.Fprintln(a.Out(), heading+strings.ReplaceAll(text.Printable(message), "\n", "\n"+strings.Repeat(" ", len(heading))))
}
