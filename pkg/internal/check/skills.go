package check

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/scenario"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

const (
	skillsScenarios  = "scripts/sandbox/"
	skillsExemptFile = skillsScenarios + "exempt.toml"
)

// skills is the layout of a Claude plugin's repository with a harness of its own:
// skills in claude/skills/, and shell scenarios in scripts/sandbox/<category>/.
type skills struct {
	root       string // of the checkout
	closestE2E string
	events     event.Reporter
	asker      event.Asker

	prefix    string
	variable  string
	scenarios []Listing
}

func newSkills(c *Checker) (*skills, error) {
	settings := c.Config.Check
	s := &skills{root: c.Checkout.Root, closestE2E: settings.ClosestE2E, events: c.Events, asker: c.Asker}
	var plugin struct{ Name string }
	_ = json.Unmarshal([]byte(s.read("claude/.claude-plugin/plugin.json")), &plugin)
	s.prefix = cmp.Or(settings.Prefix, plugin.Name, filepath.Base(c.Host.Repo.Root))
	upperPrefix := regexp.MustCompile(`\W`).ReplaceAllString(strings.ToUpper(s.prefix), "_")
	s.variable = cmp.Or(settings.Variable, upperPrefix+"_NON_INTERACTIVE")

	files, err := scenario.RegularFiles(s.root, skillsScenarios+"*/*.sh")
	for _, file := range files {
		target := scenario.TargetOf(file)
		if strings.HasPrefix(target, "fixtures:") {
			continue
		}
		listing := Listing{Target: target, Path: file, Arms: []string{}, Covers: []string{}}
		fixtures := skillsScenarios + "fixtures/" + strings.Replace(target, ":", "/", 1)
		expectations, _ := scenario.RegularFiles(s.root, fixtures+"/{expect.toml,*/expect.toml}")
		for _, expectation := range expectations {
			listing.HasAssertions = true
			if path.Dir(expectation) != fixtures {
				listing.Arms = append(listing.Arms, path.Base(path.Dir(expectation)))
			}
		}
		s.scenarios = append(s.scenarios, listing)
	}
	return s, err
}

// read returns "" for a file that is missing, too large or not a regular one.
func (s *skills) read(file string) string {
	content, _ := config.ReadFile(filepath.Join(s.root, file))
	return string(content)
}

func (*skills) subject() string { return "skill or script" }

func (s *skills) List() []Listing { return s.scenarios }

func (*skills) isScenario(file string) bool {
	return doublestar.MatchUnvalidated(skillsScenarios+"**/*.sh", file)
}

func (s *skills) exists(file string) bool {
	return slices.ContainsFunc(s.scenarios, func(found Listing) bool { return found.Path == file })
}

// pairs matches a skill with the scenario <category>-<command>, or else <command>.
func (s *skills) pairs(skill string) []Listing {
	for _, spell := range []func(category, command string) string{
		func(category, command string) string { return category + "-" + command },
		func(_, command string) string { return command },
	} {
		paired := slices.DeleteFunc(slices.Clone(s.scenarios), func(found Listing) bool {
			category, command, _ := strings.Cut(found.Target, ":")
			return spell(category, command) != skill
		})
		if len(paired) > 0 {
			return paired
		}
	}
	return nil
}

func (s *skills) Coverage(context.Context) ([]Entry, error) {
	names, err := scenario.RegularFiles(s.root, "claude/skills/*/SKILL.md")
	if err != nil {
		return nil, err
	}
	for i, file := range names {
		names[i] = path.Base(path.Dir(file))
	}
	var exemptions map[string]exemption
	if err := toml.Unmarshal([]byte(strings.TrimPrefix(s.read(skillsExemptFile), "\ufeff")), &exemptions); err != nil {
		return nil, fmt.Errorf("%s: %w; give each skill a table with a reason", skillsExemptFile, err)
	}
	return coverage(names, s.pairs, skillsExemptFile, exemptions)
}

// items returns the changed skills, and then the changed scripts.
func (s *skills) items(changed []string, entries []Entry) []Item {
	var skillItems, scriptItems []Item
	for _, file := range changed {
		switch {
		case doublestar.MatchUnvalidated("{claude,.claude}/skills/**/SKILL.md", file):
			skillItems = append(skillItems, s.mapSkill(file, entries))
		case scenario.Matches([]string{"scripts", "src"}, file) && !s.isScenario(file):
			scriptItems = append(scriptItems, s.mapScript(file))
		}
	}
	return append(skillItems, scriptItems...)
}

func (s *skills) mapSkill(file string, entries []Entry) Item {
	name, internal := path.Base(path.Dir(file)), strings.HasPrefix(file, ".claude/")
	item := Item{Name: name, Skill: true, Hint: "/" + name}
	category, rest, _ := strings.Cut(name, "-")
	entry, counted := findEntry(entries, name)
	counted = counted && !internal
	switch own, candidate := skillsScenarios+category+"/"+rest+".sh", skillsScenarios+"infra/"+rest+".sh"; {
	case s.exists(own):
		item.Scenarios = []string{own}
	case counted && len(entry.Scenarios) > 0:
		item.Scenarios = entry.Scenarios
	case counted && s.exists(candidate):
		item.Question = fmt.Sprintf(`Scenario for %s? Candidate: %s (path under %s, or "none")`,
			name, candidate, skillsScenarios)
	case counted && entry.Status == IsExempt:
		item.Status, item.Hint = Exempt, entry.Reason
	case counted:
		item.Status = ShouldBeAsserted
	case internal:
		item.Status = OutsideCoverage
	default:
		item.Question = fmt.Sprintf(`Scenario for %s? (path under %s, or "none" if the skill has no scenario)`,
			name, skillsScenarios)
	}
	return item
}

var (
	libraryScript = regexp.MustCompile(`^scripts/lib/([^/]+)\.sh$`)
	domainScript  = regexp.MustCompile(`^scripts/(?:([^/]+)/[^/]+|manage-([^/]+))\.sh$`)
)

func (s *skills) mapScript(file string) Item {
	item, domain := Item{Name: file}, ""
	if strings.HasPrefix(file, "src/") {
		item.Status, item.Hint = Unmapped, "Closest e2e: "+cmp.Or(s.closestE2E, "bun run check:install")
		return item
	}
	library := libraryScript.FindStringSubmatch(file)
	if match := domainScript.FindStringSubmatch(file); library != nil {
		domain = library[1]
	} else if match != nil {
		domain = match[1] + match[2]
	}
	if infra := skillsScenarios + "infra/" + domain + ".sh"; s.exists(infra) {
		item.Scenarios = []string{infra}
	} else if library != nil {
		sources := regexp.MustCompile("source.*" + regexp.QuoteMeta(domain))
		for _, found := range s.scenarios {
			if sources.MatchString(s.read(found.Path)) {
				item.Scenarios = append(item.Scenarios, found.Path)
			}
		}
	}
	if len(item.Scenarios) == 0 {
		item.Question = fmt.Sprintf(`Scenario for %s? (path under %s, or "none" if the domain has no scenario)`,
			file, skillsScenarios)
	}
	return item
}

const (
	manageScript = "./scripts/manage-sandbox.sh"
	runScript    = skillsScenarios + "run.sh"
)

var declaresAnchor = regexp.MustCompile(`(?m)^\s*(function\s+use_anchor\b|use_anchor\s*\(\s*\))`)

func (s *skills) needsArm(path string, item Item) bool {
	return item.Skill && strings.Contains(s.read(path), "select_or_route_scenario")
}

func (s *skills) provisionCommand(path string) string {
	return fmt.Sprintf("%s=1 %s %s", s.variable, manageScript, text.Quote(scenario.TargetOf(path)))
}

func (s *skills) runArgs(report Report) []string {
	args := []string{scenario.TargetOf(report.Scenarios[0]), "/" + s.prefix + ":" + report.first.Name}
	if report.Arm != "" {
		args = append(args, report.Arm)
	}
	return args
}

func (s *skills) describe(ctx context.Context, report *Report) error {
	report.Interactive = fmt.Sprintf("cd %s && claude --plugin-dir %s --model sonnet",
		text.Quote(filepath.Join(s.root, ".sandbox")), text.Quote(filepath.Join(s.root, "claude")))
	report.Note = fmt.Sprintf("Note: in the interactive session, invoke skills as /<skill-name>, not /%s:<skill-name>. "+
		"The project-scoped copy takes priority.", s.prefix)
	if report.Arm != "" && len(report.Scenarios) > 0 && !s.needsArm(report.Scenarios[0], report.first) {
		s.events.Warn("there is no arm to choose for %s, so --arm is ignored", scenario.TargetOf(report.Scenarios[0]))
		report.Arm = ""
	}
	switch {
	case len(report.Scenarios) == 0, report.Gate != "":
	case !report.first.Skill:
		report.Gate = scenario.NoMechanism
	case declaresAnchor.MatchString(s.read(report.Scenarios[0])) && !isLoggedInToGitHub(ctx):
		report.Gate = scenario.Credentials
	default:
		args := s.runArgs(*report)
		for i, arg := range args {
			args[i] = text.Quote(arg)
			if i == 1 && args[i] == arg {
				args[i] = `"` + arg + `"`
			}
		}
		report.Headless = runScript + " " + strings.Join(args, " ")
	}
	return nil
}

func isLoggedInToGitHub(ctx context.Context) bool {
	return exec.CommandContext(ctx, "gh", "auth", "status").Run() == nil
}

// script prepares one of the repository's own scripts. A sandbox may have written
// it, and it runs on the host, so the user is asked first.
func (s *skills) script(ctx context.Context, options Options, shown, script string, args ...string) (*exec.Cmd, error) {
	s.events.Say("This runs the repository's own script on the host, outside any sandbox:\n  %s", shown)
	if !options.RunScripts {
		question := event.Question{ID: "run-scripts", Text: "Run it?", Flag: "--run-scripts or --no-run"}
		if err := event.Confirm(ctx, s.asker, question); err != nil {
			return nil, err
		}
	}
	cmd := exec.CommandContext(ctx, filepath.Join(s.root, script), args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.root, s.events, s.events
	return cmd, nil
}

func (s *skills) provision(ctx context.Context, report Report, options Options) error {
	cmd, err := s.script(ctx, options, report.Provisioning, manageScript, scenario.TargetOf(report.Scenarios[0]))
	if err != nil {
		return err
	}
	cmd.Env = append(os.Environ(), s.variable+"=1")
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", manageScript, err)
	}
	return nil
}

func (s *skills) verify(ctx context.Context, report Report, options Options) (scenario.Verdict, error) {
	cmd, err := s.script(ctx, options, report.Headless, runScript, s.runArgs(report)...)
	if err != nil {
		return scenario.Verdict{}, err
	}
	output := bounded.Head{Limit: scenario.MaxEvidence}
	cmd.Stdout = &output
	runErr := cmd.Run() // a failing verdict may come with any exit code
	verdict, ok := lastVerdict([]byte(output.String()))
	if !ok {
		_, _ = io.WriteString(s.events, text.Printable(output.String()))
		return scenario.Verdict{}, errors.Join(fmt.Errorf("%s printed no JSON with a verdict", runScript), runErr)
	}
	verdict.Target = scenario.TargetOf(report.Scenarios[0])
	return verdict, nil
}

// lastVerdict finds the envelope among whatever else the script printed.
func lastVerdict(output []byte) (verdict scenario.Verdict, found bool) {
	offset := 0
	for line := range bytes.Lines(output) {
		var envelope struct {
			Verdict struct {
				State                       scenario.State
				Asserted, Failed, Unchecked int
			}
		}
		isJSON := line[0] == '{' && json.NewDecoder(bytes.NewReader(output[offset:])).Decode(&envelope) == nil
		if v := envelope.Verdict; isJSON && v.State != "" {
			found = true
			verdict = scenario.Verdict{
				State: v.State, Asserted: v.Asserted, Failed: v.Failed, Unchecked: v.Unchecked, Results: []scenario.Result{},
			}
		}
		offset += len(line)
	}
	return verdict, found
}
