package project

import (
	"github.com/compose-spec/compose-go/v2/types"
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
