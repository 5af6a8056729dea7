package project

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/docker/compose/v2/pkg/watch"
)

// WatchFilter decides which of the worktree's paths a rule of develop.watch follows.
// Like Compose, it leaves out what the rule ignores, what the service's build
// ignores, and editors' temporary files.
type WatchFilter struct {
	rule         Watch
	include      *Patterns // these two are relative to the rule's path
	ignore       *Patterns
	context      string    // of the build, in the worktree
	dockerIgnore *Patterns // relative to context
	temporary    watch.PathMatcher
}

// NewWatchFilter reads the .dockerignore of build, which is a generated service's and may be nil.
func NewWatchFilter(worktree *os.Root, rule Watch, build *types.BuildConfig) (f *WatchFilter, err error) {
	f = &WatchFilter{rule: rule, context: ".", temporary: watch.EphemeralPathMatcher()}
	if f.include, err = NewPatterns(rule.Include); err != nil {
		return nil, fmt.Errorf("include: %w", err)
	}
	if f.ignore, err = NewPatterns(slices.Concat(rule.Ignore, []string{"**/.git"})); err != nil {
		return nil, fmt.Errorf("ignore: %w", err)
	}
	var patterns []string
	if build != nil && within(worktree.Name(), build.Context) {
		f.context, _ = below(worktree.Name(), build.Context)
		if patterns, err = readIgnoreFile(worktree, dockerIgnoreFiles(build)); err != nil {
			return nil, fmt.Errorf(".dockerignore: %w", err)
		}
	}
	// Compose's watcher ignores nothing for a file that lists what to keep, as "*" and its exceptions.
	if slices.Contains(patterns, "*") {
		patterns = nil
	}
	if f.dockerIgnore, err = NewPatterns(patterns); err != nil {
		return nil, fmt.Errorf(".dockerignore: %w", err)
	}
	return f, nil
}

// FollowsFile reports whether a change of the file triggers the rule.
func (f *WatchFilter) FollowsFile(name string) bool {
	inRule := strings.TrimPrefix(name, f.rule.Path+"/")
	if f.ignore.Match(inRule) || len(f.rule.Include) > 0 && !f.include.Match(inRule) {
		return false
	}
	if inContext, ok := inside(f.context, name); ok && f.dockerIgnore.Match(inContext) {
		return false
	}
	temporary, _ := f.temporary.Matches(filepath.FromSlash(name))
	return !temporary
}

// FollowsFolder reports whether the folder could hold a file that is followed.
func (f *WatchFilter) FollowsFolder(name string) bool {
	if inRule, ok := inside(f.rule.Path, name); ok && f.ignore.MatchAllIn(inRule) {
		return false
	}
	if inContext, ok := inside(f.context, name); ok && f.dockerIgnore.MatchAllIn(inContext) {
		return false
	}
	temporary, _ := f.temporary.MatchesEntireDir(filepath.FromSlash(name))
	return !temporary
}

// inside returns name relative to folder, if it lies below it. Both are paths in the worktree.
func inside(folder, name string) (string, bool) {
	if folder == "." {
		return name, name != "."
	}
	return strings.CutPrefix(name, folder+"/")
}
