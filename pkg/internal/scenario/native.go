package scenario

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

const nativeExemptFile = scenariosDir + "/exempt.yaml"

// documents are not watched, unless check.watch says so.
var documents = []string{"docs", "doc", "**/*.{md,mdx,rst,adoc}", "{LICENSE,LICENCE,NOTICE,CHANGELOG,README}*"}

// native is the layout in which a scenario's `covers` pairs it with files.
type native struct {
	*Runner
	watch     []string
	scenarios []Scenario
}

func newNative(r *Runner) (layout *native, err error) {
	layout = &native{Runner: r}
	if layout.watch, err = cleanGlobs(r.Config.Watch); err != nil {
		return nil, fmt.Errorf("%s: check.watch: %w", config.FileName, err)
	}
	layout.scenarios, err = LoadAll(r.Checkout.Root)
	for _, scenario := range layout.scenarios {
		for _, arm := range scenario.Arms {
			if arm.BadExpect != nil { // or it would look like an arm with no expect
				r.Manager.Events.Warn("%v", arm.BadExpect)
			}
		}
	}
	return layout, err
}

func (*native) subject() string { return "watched" }

func (*native) isScenario(file string) bool { return doublestar.MatchUnvalidated(scenarioGlob, file) }

func (n *native) watches(file string) bool {
	if n.isScenario(file) || file == nativeExemptFile {
		return false
	}
	if len(n.watch) == 0 {
		return !matches(documents, file)
	}
	return matches(n.watch, file)
}

func (n *native) List() []Listing {
	list := make([]Listing, len(n.scenarios))
	for i, s := range n.scenarios {
		list[i] = Listing{Target: s.Target, Path: s.Path, Arms: s.armNames(), Armed: s.armed(), Covers: s.Covers}
	}
	return list
}

func (n *native) pairs(file string) []Listing {
	return slices.DeleteFunc(n.List(), func(s Listing) bool { return !matches(s.Covers, file) })
}

func (n *native) Census(ctx context.Context) ([]Entry, error) {
	files, err := n.Checkout.Git(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate").Records()
	if err != nil {
		return nil, err
	}
	deleted, err := n.Checkout.Git(ctx, "ls-files", "-z", "--deleted").Records()
	if err != nil {
		return nil, err
	}
	var exemptions map[string]exemption
	if found, _ := regularFiles(n.Checkout.Root, nativeExemptFile); len(found) > 0 {
		if err := config.DecodeFile(filepath.Join(n.Checkout.Root, nativeExemptFile), nativeExemptFile, &exemptions); err != nil {
			return nil, err
		}
	}
	files = slices.DeleteFunc(files, func(file string) bool { return !n.watches(file) || slices.Contains(deleted, file) })
	slices.Sort(files)
	return takeCensus(files, n.pairs, nativeExemptFile, exemptions)
}

func (n *native) items(changed []string, census []Entry) (items []Item) {
	for _, file := range changed {
		if !n.watches(file) {
			continue
		}
		item := Item{Name: file}
		for _, scenario := range n.pairs(file) {
			item.Scenarios = append(item.Scenarios, scenario.Path)
		}
		if entry, _ := findEntry(census, file); len(item.Scenarios) == 0 && entry.Standing == IsExempt {
			item.Status, item.Hint = Exempt, entry.Reason
		} else if len(item.Scenarios) == 0 {
			item.Question = fmt.Sprintf(`Scenario for %s? (category:name, or "none")`, file)
		}
		items = append(items, item)
	}
	return items
}

func (n *native) scenario(path string) Scenario {
	return n.scenarios[slices.IndexFunc(n.scenarios, func(s Scenario) bool { return s.Path == path })]
}

func (n *native) needsArm(path string, _ Item) bool { return len(n.scenario(path).Arms) > 1 }

func (n *native) provisionCommand(path string) string {
	return "docker sandbox scenario provision " + text.Quote(targetOf(path))
}

func (n *native) describe(_ context.Context, report *Report) error {
	if len(report.Scenarios) == 0 {
		return nil
	}
	scenario, enter := n.scenario(report.Scenarios[0]), "shell"
	if slices.ContainsFunc(scenario.Arms, func(arm Arm) bool { return arm.Prompt != "" }) {
		enter = "agent"
	}
	report.Interactive = fmt.Sprintf("cd %s && %s && docker sandbox %s %s", text.Quote(n.Checkout.Root), report.Provisioning, enter, text.Quote(scenario.Branch()))
	if report.Gate != "" {
		return nil
	}
	arm, err := scenario.Arm(report.Arm)
	if err == nil && arm.Prompt == "" && arm.Command == "" && arm.BadExpect == nil {
		report.Gate = NoMechanism
		return nil
	}
	report.Headless = "docker sandbox scenario run " + text.Quote(scenario.Target)
	if strings.TrimSpace(report.Arm) != "" {
		report.Headless += " --arm " + text.Quote(report.Arm)
	}
	return err
}

func (n *native) provision(ctx context.Context, report Report, _ CheckOptions) error {
	s, err := n.Provision(ctx, n.scenario(report.Scenarios[0]))
	if s != nil {
		s.Close()
		s.Events.Say("%s is up for the re-test; `docker sandbox clean %s` removes it.", s.Branch, text.Quote(s.Branch))
	}
	return err
}

func (n *native) verify(ctx context.Context, report Report, _ CheckOptions) (Verdict, error) {
	scenario := n.scenario(report.Scenarios[0])
	arm, err := scenario.Arm(report.Arm)
	if err != nil {
		return Verdict{}, err
	}
	return n.Run(ctx, scenario, arm, 0)
}

// NeedNative refuses the commands that only the native layout has.
func (r *Runner) NeedNative() error {
	if r.Config.Layout == config.SkillsLayout {
		return errors.New("in the skills layout, the repository's own scripts run the scenarios; use `docker sandbox check`")
	}
	return nil
}
