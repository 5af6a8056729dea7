package scenario

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Standing is the census's ruling on a watched item.
type Standing string

// The standings.
const (
	IsAsserted    Standing = "asserted"
	IsExempt      Standing = "exempt"
	NeedsAsserted Standing = "should-be-asserted"
)

// Entry is a watched item in the census. Its fields are a promise to users' scripts.
type Entry struct {
	Item      string   `json:"item"`
	Standing  Standing `json:"verdict"`
	Scenarios []string `json:"scenarios"` // their paths
	Reason    string   `json:"reason,omitempty"`
}

// Listing is a scenario as `scenario list` shows it.
type Listing struct {
	Target string   `json:"target"`
	Path   string   `json:"path"`
	Arms   []string `json:"arms"`
	Armed  bool     `json:"armed"` // an arm has expectations
	Covers []string `json:"covers"`
}

type exemption struct {
	Reason string `yaml:"reason" toml:"reason"`
}

// takeCensus rules on each item. pairs returns the scenarios that exercise one.
func takeCensus(items []string, pairs func(item string) []Listing, exemptFile string, exemptions map[string]exemption) ([]Entry, error) {
	var problems error
	entries := make([]Entry, len(items))
	for i, item := range items {
		entry := Entry{Item: item, Standing: NeedsAsserted, Scenarios: []string{}}
		for _, scenario := range pairs(item) {
			if entry.Scenarios = append(entry.Scenarios, scenario.Path); scenario.Armed {
				entry.Standing = IsAsserted
			}
		}
		switch exempt, listed := exemptions[item]; {
		case !listed:
		case entry.Standing == IsAsserted:
			problems = errors.Join(problems, fmt.Errorf("%s: %q is asserted by a scenario; remove its exemption", exemptFile, item))
		case strings.TrimSpace(exempt.Reason) == "":
			problems = errors.Join(problems, fmt.Errorf("%s: %q has no reason; give it one", exemptFile, item))
		default:
			entry.Standing, entry.Reason = IsExempt, exempt.Reason
		}
		entries[i] = entry
	}
	for _, item := range slices.Sorted(maps.Keys(exemptions)) {
		if !slices.Contains(items, item) {
			problems = errors.Join(problems, fmt.Errorf("%s: %q is not a watched item; correct its name, or remove it", exemptFile, item))
		}
	}
	return entries, problems
}

func findEntry(census []Entry, item string) (Entry, bool) {
	if at := slices.IndexFunc(census, func(entry Entry) bool { return entry.Item == item }); at >= 0 {
		return census[at], true
	}
	return Entry{}, false
}
