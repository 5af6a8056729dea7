package scenario

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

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

// regularFiles lists the files below root that match pattern. A sandbox may have
// written the checkout, so links and pipes are left out.
func regularFiles(root, pattern string) (files []string, err error) {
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
	files, err := regularFiles(root, scenarioGlob)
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
	files, err := regularFiles(root, scenarioGlob)
	if err != nil {
		return Scenario{}, err
	}
	var targets []string
	for _, file := range files {
		if targets = append(targets, targetOf(file)); target == targetOf(file) || filepath.ToSlash(target) == file {
			return load(root, file)
		}
	}
	if len(targets) == 0 {
		return Scenario{}, fmt.Errorf("there is no scenario %q, nor any other; write one as %s/<category>/<name>.yaml", target, scenariosDir)
	}
	return Scenario{}, fmt.Errorf("there is no scenario %q; did you mean %q? See `docker sandbox scenario list`", target, config.Nearest(target, targets))
}

var targetForm = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]*:[\pL\pN][\pL\pN_.-]*$`)

func load(root, name string) (Scenario, error) {
	var file scenarioFile
	if err := config.DecodeFile(filepath.Join(root, name), name, &file); err != nil {
		return Scenario{}, err
	}
	s := Scenario{Target: targetOf(name), Path: name, Setup: file.Setup}
	var err error
	if s.Covers, err = cleanGlobs(file.Covers); err != nil {
		return s, fmt.Errorf("%s: covers: %w", name, err)
	}
	switch top := file.Arm; {
	case !targetForm.MatchString(s.Target):
		return s, fmt.Errorf("%s: its names become a branch's; use only letters, digits, dots, dashes and underscores", name)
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
