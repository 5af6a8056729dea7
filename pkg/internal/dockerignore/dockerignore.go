// Package dockerignore reads the .dockerignore files of a worktree, and matches their patterns.
package dockerignore

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
)

// maxFileSize is the most that is read of an ignore file, which a sandbox may have written.
const maxFileSize = 4 << 20

// Patterns selects paths in the syntax of .dockerignore. It is not safe for concurrent use.
type Patterns struct {
	all *patternmatcher.PatternMatcher
	// each holds the patterns one by one, without their "!".
	each []*patternmatcher.PatternMatcher
}

// NewPatterns compiles patterns, of which the last that matches a path decides.
func NewPatterns(patterns []string) (*Patterns, error) {
	all, err := patternmatcher.New(patterns)
	if err != nil {
		return nil, err
	}
	p := &Patterns{all: all}
	for _, pattern := range all.Patterns() {
		alone, err := patternmatcher.New([]string{pattern.String()})
		if err == nil {
			_, err = alone.MatchesOrParentMatches("any") // a pattern is compiled at its first use
		}
		if err != nil {
			return nil, fmt.Errorf("pattern %q: %w", pattern, err)
		}
		p.each = append(p.each, alone)
	}
	return p, nil
}

// Match reports whether the patterns select name, which has forward slashes.
func (p *Patterns) Match(name string) bool {
	matched, _ := p.all.MatchesOrParentMatches(name)
	return matched
}

// MatchAllIn reports whether they select all that folder could hold, so that it need not be read.
func (p *Patterns) MatchAllIn(folder string) bool {
	for i, pattern := range slices.Backward(p.all.Patterns()) {
		matched, _ := p.each[i].MatchesOrParentMatches(folder)
		if matched {
			return !pattern.Exclusion()
		}
		if pattern.Exclusion() && mayMatchIn(filepath.ToSlash(pattern.String()), folder) {
			return false
		}
	}
	return false
}

// mayMatchIn reports whether pattern could match a path below folder.
func mayMatchIn(pattern, folder string) bool {
	for name := range strings.SplitSeq(folder, "/") {
		first, rest, hasRest := strings.Cut(pattern, "/")
		if strings.Contains(first, "**") {
			return true
		}
		if matched, _ := path.Match(first, name); !matched || !hasRest {
			return false
		}
		pattern = rest
	}
	return true
}

// Files returns the files that can hold a build's patterns. The first that exists counts.
func Files(build *types.BuildConfig) []string {
	general := filepath.Join(build.Context, ".dockerignore")
	if build.DockerfileInline != "" {
		return []string{general}
	}
	return []string{fspath.Absolute(build.Context, build.Dockerfile) + ".dockerignore", general}
}

// Read returns the patterns of the first of files that the worktree has.
func Read(worktree *os.Root, files []string) ([]string, error) {
	for _, file := range files {
		name, inside := fspath.Below(worktree.Name(), file)
		if !inside {
			continue
		}
		content, err := readInWorktree(worktree, name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		return ignorefile.ReadAll(bytes.NewReader(content))
	}
	return nil, nil
}

func readInWorktree(worktree *os.Root, name string) ([]byte, error) {
	// Opening a named pipe would otherwise wait for ever.
	file, err := worktree.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return nil, fmt.Errorf("%q is not a regular file of at most %d MB", name, maxFileSize>>20)
	}
	return io.ReadAll(io.LimitReader(file, maxFileSize))
}
