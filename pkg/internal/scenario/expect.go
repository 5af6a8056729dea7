package scenario

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

// Expect is what must hold after an arm has run. Paths are globs from the
// repository's root, and patterns are regular expressions.
type Expect struct {
	Paths      config.List  `yaml:"paths"`
	Absent     config.List  `yaml:"absent"`
	Content    []Content    `yaml:"content"`
	WriteScope *config.List `yaml:"writeScope"` // an empty list allows no change
	Reply      config.List  `yaml:"reply"`
	ExitCode   *int         `yaml:"exitCode"`
	Commits    *int         `yaml:"commits"`
	MaxTurns   *int         `yaml:"maxTurns"`
	Manual     config.List  `yaml:"manual"` // for a person; never asserted
}

// Content is a pattern that a file must hold.
type Content struct {
	Path    string `yaml:"path"`
	Pattern string `yaml:"pattern"`
}

func parseExpect(node *yaml.Node) (*Expect, error) {
	e := &Expect{}
	err := config.DecodeNode(node, e)
	if err != nil {
		return nil, err
	}
	for _, globs := range []*config.List{&e.Paths, &e.Absent, e.WriteScope} {
		if globs == nil {
			continue
		}
		if *globs, err = CleanGlobs(*globs); err != nil {
			return nil, err
		}
	}
	patterns := slices.Clone(e.Reply)
	for i, content := range e.Content {
		e.Content[i].Path = path.Clean(content.Path)
		if content.Path == "" || !fs.ValidPath(e.Content[i].Path) {
			return nil, fmt.Errorf("content: %q is not a path inside the repository", content.Path)
		}
		patterns = append(patterns, content.Pattern)
	}
	for _, pattern := range patterns {
		if _, err := compile(pattern); err != nil {
			return nil, err
		}
	}
	hasList := len(e.Paths)+len(e.Absent)+len(patterns) > 0
	if !hasList && e.WriteScope == nil && e.ExitCode == nil && e.Commits == nil && e.MaxTurns == nil {
		return nil, fmt.Errorf("line %d: it asserts nothing; add an assertion, or remove it", node.Line)
	}
	return e, nil
}

// compile lets ^ and $ match at each line.
func compile(pattern string) (*regexp.Regexp, error) {
	if pattern == "" {
		return nil, errors.New("an empty pattern matches anything; write one")
	}
	return regexp.Compile("(?m)" + pattern)
}

// CleanGlobs returns globs in the form that Matches takes, and refuses one that leaves the repository.
func CleanGlobs(globs []string) ([]string, error) {
	cleaned := make([]string, len(globs))
	for i, glob := range globs {
		cleaned[i] = path.Clean(strings.TrimPrefix(glob, "/"))
		if glob == "" || !fs.ValidPath(cleaned[i]) || !doublestar.ValidatePattern(cleaned[i]) {
			return nil, fmt.Errorf("%q is not a glob inside the repository; write one such as src/**", glob)
		}
	}
	return cleaned, nil
}

// Matches reports whether a glob selects name, or a folder that holds it.
func Matches(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		return glob == name || doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob+"/**", name)
	})
}
