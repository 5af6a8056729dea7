package check

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// CoverageStatus says whether a scenario asserts a watched item.
type CoverageStatus string

// The coverage statuses.
const (
	IsAsserted     CoverageStatus = "asserted"
	IsExempt       CoverageStatus = "exempt"
	NeedsAssertion CoverageStatus = "should-be-asserted"
)

// Entry is a watched item's coverage. Its fields are a promise to users' scripts.
type Entry struct {
	Item      string         `json:"item"`
	Status    CoverageStatus `json:"verdict"`
	Scenarios []string       `json:"scenarios"` // their paths
	Reason    string         `json:"reason,omitempty"`
}

// Listing is a scenario as `scenario list` shows it.
type Listing struct {
	Target        string   `json:"target"`
	Path          string   `json:"path"`
	Arms          []string `json:"arms"`
	HasAssertions bool     `json:"armed"` // an arm has expectations
	Covers        []string `json:"covers"`
}

type exemption struct {
	Reason string `yaml:"reason" toml:"reason"`
}

// coverage gives each item its status. pairs returns the scenarios that exercise one.
func coverage(
	items []string, pairs func(item string) []Listing, exemptFile string, exemptions map[string]exemption,
) ([]Entry, error) {
	var problems error
	refuse := func(item, why string) {
		problems = errors.Join(problems, fmt.Errorf("%s: %q %s", exemptFile, item, why))
	}
	entries := make([]Entry, len(items))
	for i, item := range items {
		entry := Entry{Item: item, Status: NeedsAssertion, Scenarios: []string{}}
		for _, found := range pairs(item) {
			entry.Scenarios = append(entry.Scenarios, found.Path)
			if found.HasAssertions {
				entry.Status = IsAsserted
			}
		}
		switch exempt, listed := exemptions[item]; {
		case !listed:
		case entry.Status == IsAsserted:
			refuse(item, "is asserted by a scenario; remove its exemption")
		case strings.TrimSpace(exempt.Reason) == "":
			refuse(item, "has no reason; give it one")
		default:
			entry.Status, entry.Reason = IsExempt, exempt.Reason
		}
		entries[i] = entry
	}
	for _, item := range slices.Sorted(maps.Keys(exemptions)) {
		if !slices.Contains(items, item) {
			refuse(item, "is not a watched item; correct its name, or remove it")
		}
	}
	return entries, problems
}

func findEntry(entries []Entry, item string) (Entry, bool) {
	if at := slices.IndexFunc(entries, func(entry Entry) bool { return entry.Item == item }); at >= 0 {
		return entries[at], true
	}
	return Entry{}, false
}
