package project

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/compose-spec/compose-go/v2/types"
)

// repositoryPath returns path relative to the worktree or the main checkout,
// whichever holds it.
func (m *Model) repositoryPath(path string) (string, bool) {
	if relative, ok := below(m.Worktree, path); ok {
		return relative, true
	}
	return below(m.Root, path)
}

func (m *Model) inWorktree(relative string) string {
	return filepath.Join(m.Worktree, filepath.FromSlash(relative))
}

// CheckPaths refuses a bind that leaves the worktree through a symbolic link. A
// sandbox can make links, and the engine would follow them with root's rights.
func CheckPaths(project *types.Project, worktree string) error {
	for _, name := range project.ServiceNames() {
		for _, volume := range project.Services[name].Volumes {
			relative, ok := below(worktree, volume.Source)
			if volume.Type == types.VolumeTypeBind && ok && leavesThroughLink(worktree, volume.Source) {
				return fmt.Errorf("service %q binds %q, which leaves the worktree through a symbolic link; replace the link with a file or folder", name, relative)
			}
		}
	}
	return nil
}

func leavesThroughLink(worktree, path string) bool {
	for ; path != worktree; path = filepath.Dir(path) {
		if _, err := os.Lstat(path); err == nil {
			target, err := filepath.EvalSymlinks(path)
			return err != nil || !within(worktree, target) || target == worktree
		}
	}
	return false
}
