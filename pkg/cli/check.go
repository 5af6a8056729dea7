package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/check"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/scenario"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/term"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

type checkOptions struct {
	check   check.Options
	answers []string
	noRun   bool
	failOn  []string
}

func (a *app) checkCommand() *cobra.Command {
	var options checkOptions
	shared := &scenarioOptions{}
	cmd := &cobra.Command{
		Use:               "check [OPTIONS]",
		Short:             "Pair this branch's changes with scenarios, and verify the first",
		Args:              between(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		PreRunE:           func(cmd *cobra.Command, _ []string) error { return options.parse(cmd) },
		RunE: a.withChecker(shared, func(ctx context.Context, checker *check.Checker, _ []string) error {
			options.check.Arm = shared.arm
			return a.check(ctx, checker, options, shared.format)
		}),
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&options.answers, "answer", nil, "Pair an item: ITEM=PATH, or ITEM=none")
	flags.BoolVar(&options.noRun, "no-run", false, "Only print the report")
	flags.BoolVar(&options.check.RunScripts, "run-scripts", false, "In the skills layout, run the repository's scripts on the host without asking")
	flags.StringSliceVar(&options.failOn, "fail-on", nil, "Exit with 1 on any of: stale, unmapped, fail")
	shared.addVerdictFlags(cmd)
	shared.addRunFlags(cmd)
	return cmd
}

func (o *checkOptions) parse(cmd *cobra.Command) (err error) {
	for _, word := range o.failOn {
		if !slices.Contains([]string{"stale", "unmapped", "fail"}, word) {
			return usage(cmd, "--fail-on takes stale, unmapped and fail, not %q", word)
		}
	}
	o.check.Answers, err = parseAnswers(cmd, o.answers)
	return err
}

func parseAnswers(cmd *cobra.Command, given []string) (map[string]string, error) {
	answers := map[string]string{}
	for _, answer := range given {
		at := strings.LastIndex(answer, "=")
		if at < 1 || at == len(answer)-1 {
			return nil, usage(cmd, "--answer takes ITEM=PATH or ITEM=none, not %q", answer)
		}
		answers[answer[:at]] = answer[at+1:]
	}
	return answers, nil
}

func (a *app) check(ctx context.Context, checker *check.Checker, options checkOptions, as format) error {
	layout, err := checker.Layout()
	if err != nil {
		return err
	}
	report, err := checker.Check(ctx, layout, options.check)
	if err != nil {
		return err
	}
	if as != formatJSON {
		report.Copied = report.Interactive != "" && term.Copy(ctx, report.Interactive)
		fmt.Fprintln(a.Out(), report)
	}
	if !options.noRun {
		report.Verdict, err = checker.VerifyFirst(ctx, layout, report, options.check)
	}
	if as == formatJSON {
		err = errors.Join(err, printJSON(a.Out(), report))
	} else if report.Verdict != nil {
		verdict := *report.Verdict
		verdict.Arm = "" // the report has named it
		fmt.Fprintf(a.Out(), "\n%s\n", text.Printable(verdict.String()))
	}
	failed := report.Verdict != nil && report.Verdict.State == scenario.Fail
	for _, word := range options.failOn {
		if report.Has(check.Status(strings.ToUpper(word))) || word == "fail" && failed {
			err = errors.Join(err, fmt.Errorf("the check failed on %q; see the report", word))
		}
	}
	return err
}
