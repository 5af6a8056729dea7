package definition

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/docker/compose/v2/pkg/watch"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/dockerignore"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
)

// Watch is a rule of develop.watch.
type Watch struct {
	Service string            `json:"service"`
	Path    string            `json:"path"` // in the worktree, with forward slashes
	Action  types.WatchAction `json:"action"`
	Target  string            `json:"target,omitempty"`
	Include []string          `json:"include,omitempty"`
	Ignore  []string          `json:"ignore,omitempty"`
	Command []string          `json:"command,omitempty"`
}

// Watches returns the rules whose path is in the repository.
func (m *Model) Watches() (watches []Watch) {
	for _, name := range m.Project.ServiceNames() {
		develop := m.Project.Services[name].Develop
		if develop == nil || m.IsOptional(name) {
			continue
		}
		for _, rule := range develop.Watch {
			if path, ok := m.RepositoryPath(rule.Path); ok {
				watches = append(watches, Watch{
					Service: name,
					Path:    path,
					Action:  rule.Action,
					Target:  rule.Target,
					Include: rule.Include,
					Ignore:  rule.Ignore,
					Command: rule.Exec.Command,
				})
			}
		}
	}
	return watches
}

// CopiesFiles reports whether the rule's action is sync, alone or with another.
func (w Watch) CopiesFiles() bool {
	return strings.HasPrefix(string(w.Action), string(types.WatchActionSync))
}

// TargetOf returns where a watched file of the worktree goes in the container.
func (w Watch) TargetOf(name string) string {
	if name == w.Path {
		return w.Target
	}
	return path.Join(w.Target, strings.TrimPrefix(name, w.Path+"/"))
}

// WatchFilter decides which of the worktree's paths a rule of develop.watch follows.
// Like Compose, it leaves out what the rule ignores, what the service's build
// ignores, and editors' temporary files.
type WatchFilter struct {
	rule         Watch
	include      *dockerignore.Patterns // these two are relative to the rule's path
	ignore       *dockerignore.Patterns
	context      string                 // of the build, in the worktree
	dockerIgnore *dockerignore.Patterns // relative to context
	temporary    watch.PathMatcher
}

// NewWatchFilter reads the .dockerignore of build, which is a generated service's and may be nil.
func NewWatchFilter(worktree *os.Root, rule Watch, build *types.BuildConfig) (f *WatchFilter, err error) {
	f = &WatchFilter{rule: rule, context: ".", temporary: watch.EphemeralPathMatcher()}
	if f.include, err = dockerignore.NewPatterns(rule.Include); err != nil {
		return nil, fmt.Errorf("include: %w", err)
	}
	if f.ignore, err = dockerignore.NewPatterns(slices.Concat(rule.Ignore, []string{"**/.git"})); err != nil {
		return nil, fmt.Errorf("ignore: %w", err)
	}
	var patterns []string
	if build != nil && fspath.Within(worktree.Name(), build.Context) {
		f.context, _ = fspath.Below(worktree.Name(), build.Context)
		if patterns, err = dockerignore.Read(worktree, dockerignore.Files(build)); err != nil {
			return nil, fmt.Errorf(".dockerignore: %w", err)
		}
	}
	// Compose's watcher ignores nothing for a file that lists what to keep, as "*" and its exceptions.
	if slices.Contains(patterns, "*") {
		patterns = nil
	}
	if f.dockerIgnore, err = dockerignore.NewPatterns(patterns); err != nil {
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
