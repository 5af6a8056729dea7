package scenario

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// items returns the changed skills, and then the changed scripts.
func (s *skills) items(changed []string, census []Entry) []Item {
	var skillItems, scriptItems []Item
	for _, file := range changed {
		switch {
		case doublestar.MatchUnvalidated("{claude,.claude}/skills/**/SKILL.md", file):
			skillItems = append(skillItems, s.mapSkill(file, census))
		case matches([]string{"scripts", "src"}, file) && !s.isScenario(file):
			scriptItems = append(scriptItems, s.mapScript(file))
		}
	}
	return append(skillItems, scriptItems...)
}

func (s *skills) mapSkill(file string, census []Entry) Item {
	name, internal := path.Base(path.Dir(file)), strings.HasPrefix(file, ".claude/")
	item := Item{Name: name, Skill: true, Hint: "/" + name}
	category, rest, _ := strings.Cut(name, "-")
	entry, counted := findEntry(census, name)
	counted = counted && !internal
	switch own, candidate := skillsScenarios+category+"/"+rest+".sh", skillsScenarios+"infra/"+rest+".sh"; {
	case s.exists(own):
		item.Scenarios = []string{own}
	case counted && len(entry.Scenarios) > 0:
		item.Scenarios = entry.Scenarios
	case counted && s.exists(candidate):
		item.Question = fmt.Sprintf(`Scenario for %s? Candidate: %s (path under %s, or "none")`, name, candidate, skillsScenarios)
	case counted && entry.Standing == IsExempt:
		item.Status, item.Hint = Exempt, entry.Reason
	case counted:
		item.Status = ShouldBeAsserted
	case internal:
		item.Status = OutsideCensus
	default:
		item.Question = fmt.Sprintf(`Scenario for %s? (path under %s, or "none" if the skill has no scenario)`, name, skillsScenarios)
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
		item.Status, item.Hint = Unmapped, "Closest e2e: "+cmp.Or(s.Config.ClosestE2E, "bun run check:install")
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
		for _, scenario := range s.scenarios {
			if sources.MatchString(s.read(scenario.Path)) {
				item.Scenarios = append(item.Scenarios, scenario.Path)
			}
		}
	}
	if len(item.Scenarios) == 0 {
		item.Question = fmt.Sprintf(`Scenario for %s? (path under %s, or "none" if the domain has no scenario)`, file, skillsScenarios)
	}
	return item
}
