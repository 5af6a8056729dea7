package check

import (
	"cmp"
	"slices"
)

// Status is how a changed item stands to its scenario.
type Status string

// The statuses.
const (
	Stale            Status = "STALE"
	Unmapped         Status = "UNMAPPED"
	Aligned          Status = "ALIGNED"
	Exempt           Status = "EXEMPT"
	ShouldBeAsserted Status = "SHOULD-BE-ASSERTED"
	OutsideCoverage  Status = "OUTSIDE-CENSUS"
	None             Status = "NONE"
)

// rank is the order of the report's findings.
var rank = map[Status]int{Stale: 0, Unmapped: 0, Aligned: 1, Exempt: 2, ShouldBeAsserted: 2, OutsideCoverage: 2, None: 3}

// Item is a changed file or skill, as its layout has mapped it.
type Item struct {
	Name      string
	Skill     bool
	Scenarios []string // their paths
	Status    Status   // if there are none
	Hint      string
	Question  string // to ask, if only a person can pair it
}

// Finding is a row of the report.
type Finding struct {
	Status   Status `json:"status"`
	Item     string `json:"item"`
	Scenario string `json:"scenario,omitempty"`
	Hint     string `json:"hint,omitempty"`
}

// Plan is what check has found, before anything runs.
type Plan struct {
	Findings []Finding `json:"findings"`
	// Scenarios are those paired, in the order of their items. The first is verified.
	Scenarios []string `json:"scenarios"`
	Unpaired  []string `json:"unpaired"` // changed scenarios that no item points to

	first Item // the one that brought the first scenario
}

// NewPlan classifies the items against the scenarios that the branch has changed.
func NewPlan(items []Item, changedScenarios []string) Plan {
	plan := Plan{Findings: []Finding{}, Scenarios: []string{}, Unpaired: []string{}}
	for _, item := range items {
		if len(item.Scenarios) == 0 {
			plan.Findings = append(plan.Findings, Finding{Status: cmp.Or(item.Status, Unmapped), Item: item.Name, Hint: item.Hint})
		}
		for _, scenario := range item.Scenarios {
			status := Stale
			if slices.Contains(changedScenarios, scenario) {
				status = Aligned
			}
			plan.Findings = append(plan.Findings, Finding{Status: status, Item: item.Name, Scenario: scenario, Hint: item.Hint})
			if len(plan.Scenarios) == 0 {
				plan.first = item
			}
			if !slices.Contains(plan.Scenarios, scenario) {
				plan.Scenarios = append(plan.Scenarios, scenario)
			}
		}
	}
	slices.SortStableFunc(plan.Findings, func(a, b Finding) int { return rank[a.Status] - rank[b.Status] })
	for _, scenario := range changedScenarios {
		if !slices.Contains(plan.Scenarios, scenario) {
			plan.Unpaired = append(plan.Unpaired, scenario)
		}
	}
	return plan
}
