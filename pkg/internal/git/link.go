package git

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/moby/sys/atomicwriter"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
)

// GitFile is the .git of a linked worktree. Git follows it to the worktree's git directory,
// and runs what the settings there name, so it must never lead anywhere else.
type GitFile struct {
	Worktree string `json:"worktree"`
	GitDir   string `json:"gitDir"`
}

// GitFiles returns those of the linked worktrees, by worktree, as the repository's own records have them.
func (r *Repo) GitFiles() map[string]GitFile {
	files := map[string]GitFile{}
	for worktree, gitDir := range r.adminDirs() {
		files[worktree] = GitFile{Worktree: worktree, GitDir: gitDir}
	}
	return files
}

// LinkedWorktreeAbove returns the outermost folder on the way to file that is a linked worktree, or "".
func (r *Repo) LinkedWorktreeAbove(file string) (outermost string) {
	var worktrees []os.FileInfo
	for worktree := range r.adminDirs() {
		if info, err := os.Stat(worktree); err == nil {
			worktrees = append(worktrees, info)
		}
	}
	for dir := filepath.Dir(file); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		info, err := os.Stat(dir)
		if err == nil && slices.ContainsFunc(worktrees, func(known os.FileInfo) bool { return os.SameFile(info, known) }) {
			outermost = dir
		}
	}
	return outermost
}

func (f GitFile) path() string { return filepath.Join(f.Worktree, ".git") }

// HasWorktree reports whether the repository still has the worktree, and its folder is neither gone nor empty.
func (f GitFile) HasWorktree() bool {
	recorded, err := os.ReadFile(filepath.Join(f.GitDir, "gitdir"))
	if err != nil || fspath.Absolute(f.GitDir, strings.TrimRight(string(recorded), "\r\n")) != f.path() {
		return false
	}
	folder, err := os.Open(f.Worktree)
	if err != nil {
		return errors.Is(err, fs.ErrPermission)
	}
	defer folder.Close()
	_, err = folder.Readdirnames(1)
	return err == nil
}

// maxGitFile is more than the longest path, in bytes.
const maxGitFile = 8192

// IsRight reports whether it is a plain file that names the git directory, by a path that has no link in it.
func (f GitFile) IsRight() bool {
	if info, err := os.Lstat(f.path()); err != nil || !info.Mode().IsRegular() || info.Size() > maxGitFile {
		return false
	}
	file, err := os.OpenFile(f.path(), os.O_RDONLY|syscall.O_NONBLOCK, 0) // it may have become a pipe since
	if err != nil {
		return false
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, maxGitFile))
	named, isLink := strings.CutPrefix(strings.TrimRight(string(content), "\r\n"), "gitdir: ")
	if named = filepath.FromSlash(named); !isLink || named != filepath.Clean(named) {
		return false
	}
	if named = fspath.Absolute(f.Worktree, named); named == f.GitDir {
		return true
	}
	// The same folder may be spelt in another case.
	resolved, _ := filepath.EvalSymlinks(named)
	one, _ := os.Stat(named)
	other, _ := os.Stat(f.GitDir)
	return strings.EqualFold(resolved, named) && os.SameFile(one, other)
}

// Stamp returns a text that changes when the file is written or replaced.
func (f GitFile) Stamp() string {
	info, err := os.Lstat(f.path())
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), " ", info.ModTime().UnixNano())
}

// Restore puts a new, right file in its place. A folder there may be a repository
// with work in it, so it is moved into a new folder of the worktree, which is returned.
func (f GitFile) Restore() (keptIn string, err error) {
	if info, err := os.Lstat(f.Worktree); err == nil && info.IsDir() && info.Mode().Perm()&0o700 != 0o700 {
		_ = os.Chmod(f.Worktree, info.Mode()|0o700)
	}
	info, err := os.Lstat(f.path())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = nil
	case err == nil && info.IsDir():
		keptIn, err = f.moveAside()
	case err == nil && !info.Mode().IsRegular():
		err = os.Remove(f.path())
	}
	if err != nil {
		return "", err
	}
	return keptIn, atomicwriter.WriteFile(f.path(), []byte("gitdir: "+filepath.ToSlash(f.GitDir)+"\n"), 0o644)
}

func (f GitFile) moveAside() (string, error) {
	kept, err := os.MkdirTemp(f.Worktree, "sandbox-git-")
	if err != nil || os.Rename(f.path(), filepath.Join(kept, ".git")) == nil {
		return kept, err
	}
	// Another user's folder can be renamed only where it is.
	return kept, errors.Join(os.Remove(kept), os.Rename(f.path(), kept))
}
