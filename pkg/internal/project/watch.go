package project

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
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
	for _, name := range m.project.ServiceNames() {
		develop := m.project.Services[name].Develop
		if develop == nil {
			continue
		}
		for _, rule := range develop.Watch {
			if path, ok := m.repositoryPath(rule.Path); ok {
				watches = append(watches, Watch{
					Service: name, Path: path, Action: rule.Action, Target: rule.Target, Include: rule.Include, Ignore: rule.Ignore, Command: rule.Exec.Command,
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

// BindsAt reports whether a generated service gets target from the sandbox's code: it is
// the host's file itself or, in copy mode, in the code's volume. A copy to there would
// overwrite the sandbox's own edits, which only sync can merge or save.
func BindsAt(service types.ServiceConfig, file, target string) bool {
	var innermost types.ServiceVolumeConfig
	for _, mount := range service.Volumes {
		if within(mount.Target, target) && len(mount.Target) > len(innermost.Target) {
			innermost = mount
		}
	}
	if innermost.Type == types.VolumeTypeVolume {
		return innermost.Source == names.CodeVolume
	}
	rest, _ := below(innermost.Target, target)
	return innermost.Type == types.VolumeTypeBind && filepath.Join(innermost.Source, rest) == file
}
