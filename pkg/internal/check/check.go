// Package check pairs a branch's changes with scenarios, and reports which changes have none.
package check

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/scenario"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/worktree"
)

// Checker checks the branch of one checkout.
type Checker struct {
	Checkout *git.Repo
	Config   config.Config
	Host     *worktree.Host
	Runner   *scenario.Runner // for the native layout
	Events   event.Reporter
	Asker    event.Asker
}

// Layout is how a repository keeps its scenarios. Both feed one planner.
type Layout interface {
	List() []Listing
	// Coverage may return entries beside an error about exemptions.
	Coverage(ctx context.Context) ([]Entry, error)

	subject() string // what it watches, for the guard's line
	isScenario(file string) bool
	items(changed []string, entries []Entry) []Item
	needsArm(path string, item Item) bool
	provisionCommand(path string) string
	// describe fills in the report's commands and gate.
	describe(ctx context.Context, report *Report) error
	provision(ctx context.Context, report Report, options Options) error
	verify(ctx context.Context, report Report, options Options) (scenario.Verdict, error)
}

// Layout reads the checkout's scenarios.
func (c *Checker) Layout() (Layout, error) {
	if c.Config.Check.Layout == config.SkillsLayout {
		return newSkills(c)
	}
	return newNative(c)
}

// Options are the flags of check.
type Options struct {
	Answers    map[string]string // a scenario or "none", by item
	Arm        string
	RunScripts bool
}

const answerNone = "none"

// Check pairs the branch's changes with scenarios. It runs and writes nothing.
func (c *Checker) Check(ctx context.Context, layout Layout, options Options) (Report, error) {
	base, changed, err := c.changes(ctx)
	if err != nil {
		return Report{}, err
	}
	entries, err := layout.Coverage(ctx)
	if err != nil {
		c.Events.Warn("going on without the census: %v", err)
		entries = nil
	}
	items := layout.items(changed, entries)
	changedScenarios := slices.DeleteFunc(slices.Clone(changed), func(file string) bool { return !layout.isScenario(file) })
	if len(items)+len(changedScenarios) == 0 {
		line := fmt.Sprintf("✅ No %s changes since %s.", layout.subject(), base)
		return Report{Stopped: line, Plan: NewPlan(nil, nil)}, nil
	}
	if err := c.answer(ctx, layout, items, options.Answers); err != nil {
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
			question := fmt.Sprintf(`Arm for %s? (arm name, or "none" to skip verification)`, scenario.TargetOf(first))
			if report.Arm, err = c.ask(ctx, question, "--arm"); err != nil {
				return Report{}, err
			}
		}
		if report.Arm == answerNone || needsArm && report.Arm == "" {
			report.Arm, report.Gate = "", scenario.NoMechanism
		}
	}
	err = layout.describe(ctx, &report)
	return report, err
}

// VerifyFirst verifies one arm of the report's first scenario, and never the queue. If a
// gate holds that back, it only provisions the scenario for the interactive re-test.
func (c *Checker) VerifyFirst(
	ctx context.Context, layout Layout, report Report, options Options,
) (*scenario.Verdict, error) {
	if len(report.Scenarios) == 0 {
		return nil, nil
	}
	if report.Gate != "" {
		verdict := scenario.SkippedVerdict(scenario.TargetOf(report.Scenarios[0]), "", report.Gate)
		return &verdict, layout.provision(ctx, report, options)
	}
	verdict, err := layout.verify(ctx, report, options)
	if err != nil {
		return nil, err
	}
	return &verdict, nil
}

// ask returns "" when there is nobody to ask.
func (c *Checker) ask(ctx context.Context, question, flag string) (string, error) {
	if !c.Asker.CanAsk() {
		c.Events.Say("Not asked, for want of a terminal: %s Answer with %s.", question, flag)
		return "", nil
	}
	answer, err := c.Asker.Ask(ctx, event.Question{ID: "check", Kind: event.FreeText, Text: question, Flag: flag})
	return answer.Text, err
}

// answer pairs the items that only a person can pair. The rest stay UNMAPPED.
func (c *Checker) answer(ctx context.Context, layout Layout, items []Item, answers map[string]string) (err error) {
	for _, name := range slices.Sorted(maps.Keys(answers)) {
		if !slices.ContainsFunc(items, func(item Item) bool { return item.Name == name && item.Question != "" }) {
			c.Events.Warn("there is no question about %q, so its --answer is ignored", name)
		}
	}
	for i := range items {
		item := &items[i]
		if item.Question == "" {
			continue
		}
		answer, given := answers[item.Name]
		if !given {
			if answer, err = c.ask(ctx, item.Question, "--answer "+text.Quote(item.Name+"=none")); err != nil {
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

// changes returns the base branch, and the files that differ from the merge
// base with it, uncommitted and untracked ones included.
func (c *Checker) changes(ctx context.Context) (base string, changed []string, err error) {
	if base, err = c.Host.BaseBranch(ctx, c.Config); err != nil {
		return "", nil, err
	}
	ref, err := c.Checkout.SymbolicRef(ctx, "HEAD")
	if err != nil {
		return "", nil, err
	}
	branch := strings.TrimPrefix(ref, git.BranchRef(""))
	if branch != "" && slices.Contains([]string{"main", "master", base}, branch) {
		return "", nil, fmt.Errorf("❌ On %s. Checkout a feature branch first.", branch) //nolint:staticcheck // a line for people
	}
	work, err := gitsync.HostSnapshot(ctx, c.Checkout)
	if err != nil {
		return "", nil, err
	}
	tree := c.Host.BranchTree(branch, base)
	if base, err = tree.Base(ctx); err != nil {
		return "", nil, err
	}
	fork, err := tree.ForkPoint(ctx, work.Head)
	if err != nil {
		return "", nil, err
	}
	changes, err := c.Checkout.Changes(ctx, fork, work.Work)
	for _, change := range changes {
		changed = append(changed, change.Path)
	}
	return base, changed, err
}
