package check

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/scenario"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

const nativeExemptFile = scenario.Dir + "/exempt.yaml"

// documents are not watched, unless check.watch says so.
var documents = []string{"docs", "doc", "**/*.{md,mdx,rst,adoc}", "{LICENSE,LICENCE,NOTICE,CHANGELOG,README}*"}

// native is the layout in which a scenario's `covers` pairs it with files.
type native struct {
	checkout  *git.Repo
	runner    *scenario.Runner
	watch     []string
	scenarios []scenario.Scenario
}

func newNative(c *Checker) (layout *native, err error) {
	layout = &native{checkout: c.Checkout, runner: c.Runner}
	if layout.watch, err = scenario.CleanGlobs(c.Config.Check.Watch); err != nil {
		return nil, fmt.Errorf("%s: check.watch: %w", config.FileName, err)
	}
	layout.scenarios, err = scenario.LoadAll(c.Checkout.Root)
	for _, found := range layout.scenarios {
		for _, arm := range found.Arms {
			if arm.BadExpect != nil { // or it would look like an arm with no expect
				c.Events.Warn("%v", arm.BadExpect)
			}
		}
	}
	return layout, err
}

func (*native) subject() string { return "watched" }

func (*native) isScenario(file string) bool { return doublestar.MatchUnvalidated(scenario.Glob, file) }

func (n *native) watches(file string) bool {
	if n.isScenario(file) || file == nativeExemptFile {
		return false
	}
	if len(n.watch) == 0 {
		return !scenario.Matches(documents, file)
	}
	return scenario.Matches(n.watch, file)
}

func (n *native) List() []Listing {
	list := make([]Listing, len(n.scenarios))
	for i, s := range n.scenarios {
		list[i] = Listing{
			Target: s.Target, Path: s.Path, Arms: s.ArmNames(), HasAssertions: s.HasAssertions(), Covers: s.Covers,
		}
	}
	return list
}

func (n *native) pairs(file string) []Listing {
	return slices.DeleteFunc(n.List(), func(s Listing) bool { return !scenario.Matches(s.Covers, file) })
}

func (n *native) Coverage(ctx context.Context) ([]Entry, error) {
	files, err := n.checkout.Git(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate").Records()
	if err != nil {
		return nil, err
	}
	deleted, err := n.checkout.Git(ctx, "ls-files", "-z", "--deleted").Records()
	if err != nil {
		return nil, err
	}
	var exemptions map[string]exemption
	if found, _ := scenario.RegularFiles(n.checkout.Root, nativeExemptFile); len(found) > 0 {
		file := filepath.Join(n.checkout.Root, nativeExemptFile)
		if err := config.DecodeFile(file, nativeExemptFile, &exemptions); err != nil {
			return nil, err
		}
	}
	files = slices.DeleteFunc(files, func(file string) bool { return !n.watches(file) || slices.Contains(deleted, file) })
	slices.Sort(files)
	return coverage(files, n.pairs, nativeExemptFile, exemptions)
}

func (n *native) items(changed []string, entries []Entry) (items []Item) {
	for _, file := range changed {
		if !n.watches(file) {
			continue
		}
		item := Item{Name: file}
		for _, found := range n.pairs(file) {
			item.Scenarios = append(item.Scenarios, found.Path)
		}
		if entry, _ := findEntry(entries, file); len(item.Scenarios) == 0 && entry.Status == IsExempt {
			item.Status, item.Hint = Exempt, entry.Reason
		} else if len(item.Scenarios) == 0 {
			item.Question = fmt.Sprintf(`Scenario for %s? (category:name, or "none")`, file)
		}
		items = append(items, item)
	}
	return items
}

func (n *native) find(path string) scenario.Scenario {
	return n.scenarios[slices.IndexFunc(n.scenarios, func(s scenario.Scenario) bool { return s.Path == path })]
}

func (n *native) needsArm(path string, _ Item) bool { return len(n.find(path).Arms) > 1 }

func (n *native) provisionCommand(path string) string {
	return "docker sandbox scenario provision " + text.Quote(scenario.TargetOf(path))
}

func (n *native) describe(_ context.Context, report *Report) error {
	if len(report.Scenarios) == 0 {
		return nil
	}
	found, enter := n.find(report.Scenarios[0]), "shell"
	if slices.ContainsFunc(found.Arms, func(arm scenario.Arm) bool { return arm.Prompt != "" }) {
		enter = "agent"
	}
	report.Interactive = fmt.Sprintf("cd %s && %s && docker sandbox %s %s",
		text.Quote(n.checkout.Root), report.Provisioning, enter, text.Quote(found.Branch()))
	if report.Gate != "" {
		return nil
	}
	arm, err := found.Arm(report.Arm)
	if err == nil && arm.Prompt == "" && arm.Command == "" && arm.BadExpect == nil {
		report.Gate = scenario.NoMechanism
		return nil
	}
	report.Headless = "docker sandbox scenario run " + text.Quote(found.Target)
	if strings.TrimSpace(report.Arm) != "" {
		report.Headless += " --arm " + text.Quote(report.Arm)
	}
	return err
}

func (n *native) provision(ctx context.Context, report Report, _ Options) error {
	link, err := n.runner.Provision(ctx, n.find(report.Scenarios[0]))
	if link != nil {
		link.Close()
		branch := link.Record().Branch
		link.Events().Say("%s is up for the re-test; `docker sandbox clean %s` removes it.", branch, text.Quote(branch))
	}
	return err
}

func (n *native) verify(ctx context.Context, report Report, _ Options) (scenario.Verdict, error) {
	found := n.find(report.Scenarios[0])
	arm, err := found.Arm(report.Arm)
	if err != nil {
		return scenario.Verdict{}, err
	}
	return n.runner.Run(ctx, found, arm, 0)
}

// NeedNative refuses the commands that only the native layout has.
func (c *Checker) NeedNative() error {
	if c.Config.Check.Layout == config.SkillsLayout {
		return errors.New("in the skills layout, the repository's own scripts run the scenarios; use `docker sandbox check`")
	}
	return nil
}
