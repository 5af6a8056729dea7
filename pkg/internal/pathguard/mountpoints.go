package pathguard

import (
	"os"
	"path"
	"path/filepath"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
)

// MakeMountPoints makes the worktree's missing files and folders that a project mounts something on, and follows no
// link out of it. The engine would make them as root, and on Docker Desktop for Mac it then fails that start.
func MakeMountPoints(p *types.Project, worktree string, composeArgs ...string) {
	root, err := os.OpenRoot(worktree)
	if err != nil {
		return
	}
	defer root.Close()
	for _, point := range project.MountPoints(p, worktree, composeArgs...) {
		// A missing .git is restored, and the source of a bind onto itself is made as any other source is.
		isMadeElsewhere := point.Path == ".git" || point.Source == filepath.Join(worktree, point.Path)
		if _, err := root.Lstat(point.Path); err == nil || isMadeElsewhere {
			continue
		}
		// Whatever cannot be made is left to the engine, whose error names the service.
		if source, err := os.Stat(point.Source); !point.IsFile && (err != nil || source.IsDir()) {
			_ = root.MkdirAll(point.Path, 0o755)
			continue
		}
		_ = root.MkdirAll(path.Dir(point.Path), 0o755)
		if file, err := root.OpenFile(point.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644); err == nil {
			_ = file.Close()
		}
	}
}
