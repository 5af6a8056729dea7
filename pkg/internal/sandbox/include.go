package sandbox

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// includeFile lists, in .gitignore's syntax, the ignored files that a new worktree needs.
const includeFile = ".worktreeinclude"

// included returns the main checkout's ignored files that includeFile selects.
func (m *Manager) included(ctx context.Context) ([]string, error) {
	patterns := filepath.Join(m.Repo.Root, includeFile)
	if _, err := os.Stat(patterns); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	selected, err := m.Repo.Git(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-from="+patterns, "--", ":(exclude)"+git.WorktreesDir).Output()
	if err != nil || selected == "" {
		return nil, err
	}
	ignored, err := m.Repo.Git(ctx, "check-ignore", "-z", "--stdin").Input(selected).Records()
	if git.ExitedWith(err, 1) {
		return nil, nil
	}
	return slices.DeleteFunc(ignored, func(name string) bool {
		info, err := os.Stat(filepath.Join(m.Repo.Root, name))
		return err != nil || !info.Mode().IsRegular()
	}), err
}

// includedFiles returns the included files as they would lie in the workspace.
func (s *Sandbox) includedFiles(ctx context.Context) ([]engine.File, error) {
	included, err := s.included(ctx)
	if err != nil {
		return nil, err
	}
	var files []engine.File
	for _, name := range included {
		source := filepath.Join(s.Repo.Root, name)
		info, err := os.Stat(source)
		if err != nil {
			return nil, err
		}
		files = append(files, engine.File{
			Path: path.Join(names.CodeDir, name), Mode: int64(info.Mode().Perm()), Size: info.Size(), User: s.User,
			Open: func() (io.ReadCloser, error) { return os.Open(source) },
		})
	}
	return files, nil
}

func (s *Sandbox) copyIncludes(ctx context.Context, worktree *git.Repo) error {
	files, err := s.includedFiles(ctx)
	if err != nil {
		return err
	}
	for _, file := range files {
		content, err := file.Open()
		if err != nil {
			return err
		}
		err = createFile(worktree.Root, strings.TrimPrefix(file.Path, names.CodeDir+"/"), fs.FileMode(file.Mode), content)
		if _ = content.Close(); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// sendIncludes puts the included files in a copy-mode workspace.
func (s *Sandbox) sendIncludes(ctx context.Context, e *engine.Engine, workspace string) error {
	files, err := s.includedFiles(ctx)
	if err != nil || len(files) == 0 {
		return err
	}
	// The engine would make missing folders as root.
	var folders []engine.File
	seen := map[string]bool{names.CodeDir: true}
	for _, file := range files {
		for dir := path.Dir(file.Path); !seen[dir]; dir = path.Dir(dir) {
			seen[dir], folders = true, append(folders, engine.File{Path: dir, Mode: 0o755, User: s.User})
		}
	}
	return e.CopyIn(ctx, workspace, append(folders, files...))
}

// createFile makes a new file below dir, and follows no link out of dir.
func createFile(dir, name string, mode fs.FileMode, content io.Reader) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
