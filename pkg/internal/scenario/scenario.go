// Package scenario proves a branch's changes before they ship: it pairs changed
// files with scenarios, runs those in throwaway sandboxes, and scores them.
package scenario

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

const (
	scenariosDir = "scenarios"
	scenarioGlob = scenariosDir + "/*/*.{yaml,yml}"
)

// Scenario is a file scenarios/<category>/<name>.yaml.
type Scenario struct {
	Target string // category:name
	Path   string
	Covers []string
	Setup  string
	Arms   []Arm // by name; a scenario with one arm at the top level has one with no name
}

// Arm is one way to exercise a scenario.
type Arm struct {
	Name    string
	Prompt  string
	Command string
	Expect  *Expect // nil if there is none
	// BadExpect says why the arm's expect cannot be used. Such an arm fails.
	BadExpect error
}

// targetOf returns category:name for a scenario's path in either layout.
func targetOf(file string) string {
	return path.Base(path.Dir(file)) + ":" + strings.TrimSuffix(path.Base(file), path.Ext(file))
}

// Branch returns the temporary branch on which the scenario runs.
func (s Scenario) Branch() string { return "scenario/" + strings.Replace(s.Target, ":", "/", 1) }

// armNames lists the scenario's named arms.
func (s Scenario) armNames() []string {
	names := []string{}
	for _, arm := range s.Arms {
		if arm.Name != "" {
			names = append(names, arm.Name)
		}
	}
	return names
}

// Arm returns the named arm or, for "", the only one. It never guesses among several.
func (s Scenario) Arm(name string) (Arm, error) {
	for _, arm := range s.Arms {
		if arm.Name == name || name == "" && len(s.Arms) == 1 {
			return arm, nil
		}
	}
	if len(s.armNames()) == 0 {
		return Arm{}, fmt.Errorf("scenario %q has no named arms; leave out --arm", s.Target)
	}
	return Arm{}, fmt.Errorf("scenario %q has the arms %s; choose one with --arm", s.Target, strings.Join(s.armNames(), ", "))
}

// armed reports whether any arm has expectations that can be checked.
func (s Scenario) armed() bool {
	return slices.ContainsFunc(s.Arms, func(arm Arm) bool { return arm.Expect != nil })
}
