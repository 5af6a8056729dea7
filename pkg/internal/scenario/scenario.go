// Package scenario loads a scenario, runs one of its arms in a throwaway sandbox, and scores it.
package scenario

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

const (
	// Dir is the folder of a checkout that holds its scenarios.
	Dir = "scenarios"
	// Glob matches the path of a scenario.
	Glob = Dir + "/*/*.{yaml,yml}"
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

// TargetOf returns category:name for a scenario's path in either layout.
func TargetOf(file string) string {
	return path.Base(path.Dir(file)) + ":" + strings.TrimSuffix(path.Base(file), path.Ext(file))
}

// Branch returns the temporary branch on which the scenario runs.
func (s Scenario) Branch() string { return "scenario/" + strings.Replace(s.Target, ":", "/", 1) }

// ArmNames lists the scenario's named arms.
func (s Scenario) ArmNames() []string {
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
	if len(s.ArmNames()) == 0 {
		return Arm{}, fmt.Errorf("scenario %q has no named arms; leave out --arm", s.Target)
	}
	return Arm{}, fmt.Errorf("scenario %q has the arms %s; choose one with --arm",
		s.Target, strings.Join(s.ArmNames(), ", "))
}

// HasAssertions reports whether any arm has expectations that can be checked.
func (s Scenario) HasAssertions() bool {
	return slices.ContainsFunc(s.Arms, func(arm Arm) bool { return arm.Expect != nil })
}

type armFile struct {
	Prompt  string    `yaml:"prompt"`
	Command string    `yaml:"command"`
	Expect  yaml.Node `yaml:"expect"`
}

type scenarioFile struct {
	Covers config.List        `yaml:"covers"`
	Setup  string             `yaml:"setup"`
	Arms   map[string]armFile `yaml:"arms"`
	Arm    armFile            `yaml:",inline"`
}

// RegularFiles lists the files below root that match pattern. A sandbox may have
// written the checkout, so links and pipes are left out.
func RegularFiles(root, pattern string) (files []string, err error) {
	err = doublestar.GlobWalk(os.DirFS(root), pattern, func(name string, entry fs.DirEntry) error {
		if entry.Type().IsRegular() {
			files = append(files, name)
		}
		return nil
	}, doublestar.WithNoFollow())
	slices.Sort(files)
	return files, err
}

// LoadAll reads the scenarios of the checkout at root.
func LoadAll(root string) ([]Scenario, error) {
	files, err := RegularFiles(root, Glob)
	scenarios := make([]Scenario, len(files))
	for i, file := range files {
		var loadErr error
		scenarios[i], loadErr = load(root, file)
		err = errors.Join(err, loadErr)
	}
	return scenarios, err
}

// Find reads one scenario, by its target or its path.
func Find(root, target string) (Scenario, error) {
	files, err := RegularFiles(root, Glob)
	if err != nil {
		return Scenario{}, err
	}
	var targets []string
	for _, file := range files {
		if target == TargetOf(file) || filepath.ToSlash(target) == file {
			return load(root, file)
		}
		targets = append(targets, TargetOf(file))
	}
	if len(targets) == 0 {
		return Scenario{}, fmt.Errorf("there is no scenario %q, nor any other; "+
			"write one as %s/<category>/<name>.yaml", target, Dir)
	}
	return Scenario{}, fmt.Errorf("there is no scenario %q; did you mean %q? See `docker sandbox scenario list`",
		target, config.Nearest(target, targets))
}

var targetForm = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]*:[\pL\pN][\pL\pN_.-]*$`)

func load(root, name string) (Scenario, error) {
	var file scenarioFile
	if err := config.DecodeFile(filepath.Join(root, name), name, &file); err != nil {
		return Scenario{}, err
	}
	s := Scenario{Target: TargetOf(name), Path: name, Setup: file.Setup}
	var err error
	if s.Covers, err = CleanGlobs(file.Covers); err != nil {
		return s, fmt.Errorf("%s: covers: %w", name, err)
	}
	switch top := file.Arm; {
	case !targetForm.MatchString(s.Target):
		return s, fmt.Errorf("%s: its names become a branch's; "+
			"use only letters, digits, dots, dashes and underscores", name)
	case len(file.Arms) == 0:
		file.Arms = map[string]armFile{"": top}
	case top.Prompt != "" || top.Command != "" || !top.Expect.IsZero():
		return s, fmt.Errorf("%s: it has `arms`, so move the top level's prompt, command and expect into one", name)
	}
	for _, armName := range slices.Sorted(maps.Keys(file.Arms)) {
		source := file.Arms[armName]
		if source.Prompt != "" && source.Command != "" {
			return s, fmt.Errorf("%s: an arm has both a prompt and a command; keep one", name)
		}
		arm := Arm{Name: armName, Prompt: source.Prompt, Command: source.Command}
		if !source.Expect.IsZero() {
			if arm.Expect, err = parseExpect(&source.Expect); err != nil {
				arm.Expect, arm.BadExpect = nil, fmt.Errorf("%s: expect: %w", name, err)
			}
		}
		s.Arms = append(s.Arms, arm)
	}
	return s, nil
}
