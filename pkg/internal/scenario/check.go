package scenario

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// Layout is how a repository keeps its scenarios. Both feed one planner.
type Layout interface {
	List() []Listing
	// Census may return entries beside an error about exemptions.
	Census(ctx context.Context) ([]Entry, error)

	subject() string // what it watches, for the guard's line
	isScenario(file string) bool
	items(changed []string, census []Entry) []Item
	needsArm(scenario string, item Item) bool
	provisionCommand(scenario string) string
	// describe fills in the report's commands and gate.
	describe(ctx context.Context, report *Report) error
	provision(ctx context.Context, report Report, options CheckOptions) error
	verify(ctx context.Context, report Report, options CheckOptions) (Verdict, error)
}

// Layout reads the checkout's scenarios.
func (r *Runner) Layout() (Layout, error) {
	if r.Config.Layout == config.SkillsLayout {
		return newSkills(r)
	}
	return newNative(r)
}

// CheckOptions are the flags of check.
type CheckOptions struct {
	Answers    map[string]string // a scenario or "none", by item
	Arm        string
	RunScripts bool
}

const answerNone = "none"

// Check pairs the branch's changes with scenarios. It runs and writes nothing.
func (r *Runner) Check(ctx context.Context, layout Layout, options CheckOptions) (Report, error) {
	base, changed, err := r.changes(ctx)
	if err != nil {
		return Report{}, err
	}
	census, err := layout.Census(ctx)
	if err != nil {
		r.Manager.Events.Warn("going on without the census: %v", err)
		census = nil
	}
	items := layout.items(changed, census)
	changedScenarios := slices.DeleteFunc(slices.Clone(changed), func(file string) bool { return !layout.isScenario(file) })
	if len(items)+len(changedScenarios) == 0 {
		return Report{Stopped: fmt.Sprintf("✅ No %s changes since %s.", layout.subject(), base), Plan: NewPlan(nil, nil)}, nil
	}
	if err := r.answer(ctx, layout, items, options.Answers); err != nil {
		return Report{}, err
	}

	report := Report{Plan: NewPlan(items, changedScenarios), Arm: options.Arm}
	if len(report.Scenarios) > 0 {
		first := report.Scenarios[0]
		report.Provisioning = layout.provisionCommand(first)
		for _, queued := range report.Scenarios[1:] {
			report.Queued = append(report.Queued, layout.provisionCommand(queued))
		}
		needsArm := layout.needsArm(first, report.first)
		if needsArm && report.Arm == "" {
			if report.Arm, err = r.ask(ctx, fmt.Sprintf(`Arm for %s? (arm name, or "none" to skip verification)`, targetOf(first)), "--arm"); err != nil {
				return Report{}, err
			}
		}
		if report.Arm == answerNone || needsArm && report.Arm == "" {
			report.Arm, report.Gate = "", NoMechanism
		}
	}
	err = layout.describe(ctx, &report)
	return report, err
}

// Act verifies one arm of the report's first scenario, and never the queue. If a
// gate holds that back, it only provisions the scenario for the interactive re-test.
func (r *Runner) Act(ctx context.Context, layout Layout, report Report, options CheckOptions) (*Verdict, error) {
	if len(report.Scenarios) == 0 {
		return nil, nil
	}
	if report.Gate != "" {
		return new(skipped(targetOf(report.Scenarios[0]), "", report.Gate)), layout.provision(ctx, report, options)
	}
	verdict, err := layout.verify(ctx, report, options)
	if err != nil {
		return nil, err
	}
	return &verdict, nil
}

// ask returns "" when there is nobody to ask.
func (r *Runner) ask(ctx context.Context, question, flag string) (string, error) {
	if !r.Manager.Asker.CanAsk() {
		r.Manager.Events.Say("Not asked, for want of a terminal: %s Answer with %s.", question, flag)
		return "", nil
	}
	answer, err := r.Manager.Asker.Ask(ctx, event.Question{ID: "check", Kind: event.FreeText, Text: question, Flag: flag})
	return answer.Text, err
}

// answer settles the items that only a person can pair. The rest stay UNMAPPED.
func (r *Runner) answer(ctx context.Context, layout Layout, items []Item, answers map[string]string) (err error) {
	for _, name := range slices.Sorted(maps.Keys(answers)) {
		if !slices.ContainsFunc(items, func(item Item) bool { return item.Name == name && item.Question != "" }) {
			r.Manager.Events.Warn("there is no question about %q, so its --answer is ignored", name)
		}
	}
	for i := range items {
		item := &items[i]
		if item.Question == "" {
			continue
		}
		answer, given := answers[item.Name]
		if !given {
			if answer, err = r.ask(ctx, item.Question, "--answer "+text.Quote(item.Name+"=none")); err != nil {
				return err
			}
		}
		at := slices.IndexFunc(layout.List(), func(s Listing) bool {
			_, short, _ := strings.Cut(strings.TrimPrefix(s.Path, "scripts/"), "/")
			return slices.Contains([]string{s.Target, s.Path, short}, strings.TrimPrefix(answer, "./"))
		})
		switch {
		case answer == answerNone:
			item.Status = None
		case at >= 0:
			item.Scenarios = []string{layout.List()[at].Path}
		case answer != "":
			return fmt.Errorf("%q, the answer for %s, is no scenario; see `docker sandbox scenario list`", answer, item.Name)
		}
	}
	return nil
}
