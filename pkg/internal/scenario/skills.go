package scenario

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

const (
	skillsScenarios  = "scripts/sandbox/"
	skillsExemptFile = skillsScenarios + "exempt.toml"
)

// skills is the layout of a Claude plugin's repository with a harness of its own:
// skills in claude/skills/, and shell scenarios in scripts/sandbox/<category>/.
type skills struct {
	*Runner
	prefix    string
	variable  string
	scenarios []Listing
}

func newSkills(r *Runner) (*skills, error) {
	s := &skills{Runner: r}
	var plugin struct{ Name string }
	_ = json.Unmarshal([]byte(s.read("claude/.claude-plugin/plugin.json")), &plugin)
	s.prefix = cmp.Or(r.Config.Prefix, plugin.Name, filepath.Base(r.Manager.Repo.Root))
	s.variable = cmp.Or(r.Config.Variable, regexp.MustCompile(`\W`).ReplaceAllString(strings.ToUpper(s.prefix), "_")+"_NON_INTERACTIVE")

	files, err := regularFiles(r.Checkout.Root, skillsScenarios+"*/*.sh")
	for _, file := range files {
		target := targetOf(file)
		if strings.HasPrefix(target, "fixtures:") {
			continue
		}
		listing := Listing{Target: target, Path: file, Arms: []string{}, Covers: []string{}}
		fixtures := skillsScenarios + "fixtures/" + strings.Replace(target, ":", "/", 1)
		expectations, _ := regularFiles(r.Checkout.Root, fixtures+"/{expect.toml,*/expect.toml}")
		for _, expectation := range expectations {
			if listing.Armed = true; path.Dir(expectation) != fixtures {
				listing.Arms = append(listing.Arms, path.Base(path.Dir(expectation)))
			}
		}
		s.scenarios = append(s.scenarios, listing)
	}
	return s, err
}

// read returns "" for a file that is missing, too large or not a regular one.
func (s *skills) read(file string) string {
	content, _ := config.ReadFile(filepath.Join(s.Checkout.Root, file))
	return string(content)
}

func (*skills) subject() string { return "skill or script" }

func (s *skills) List() []Listing { return s.scenarios }

func (*skills) isScenario(file string) bool {
	return doublestar.MatchUnvalidated(skillsScenarios+"**/*.sh", file)
}

func (s *skills) exists(file string) bool {
	return slices.ContainsFunc(s.scenarios, func(scenario Listing) bool { return scenario.Path == file })
}

// pairs matches a skill with the scenario <category>-<command>, or else <command>.
func (s *skills) pairs(skill string) []Listing {
	for _, spell := range []func(category, command string) string{
		func(category, command string) string { return category + "-" + command },
		func(_, command string) string { return command },
	} {
		paired := slices.DeleteFunc(slices.Clone(s.scenarios), func(scenario Listing) bool {
			category, command, _ := strings.Cut(scenario.Target, ":")
			return spell(category, command) != skill
		})
		if len(paired) > 0 {
			return paired
		}
	}
	return nil
}

func (s *skills) Census(context.Context) ([]Entry, error) {
	names, err := regularFiles(s.Checkout.Root, "claude/skills/*/SKILL.md")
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
	return takeCensus(names, s.pairs, skillsExemptFile, exemptions)
}
