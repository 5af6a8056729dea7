package pathguard

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/dockerignore"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
)

// maxContext is the most that is copied for one rebuild, in bytes.
const maxContext = 2 << 30

// ContextCopier moves builds to copies of what they read in the worktree. A builder
// would follow a link that a sandbox made while it was reading.
type ContextCopier struct {
	Worktree *os.Root
	Dir      string // empty, and the caller's to remove
	copied   int64
}

// Copy points build at copies of its contexts and its Dockerfile.
func (c *ContextCopier) Copy(build *types.BuildConfig) (err error) {
	ignoreFiles := dockerignore.Files(build)
	dockerfile := fspath.Absolute(build.Context, build.Dockerfile)
	if build.DockerfileInline == "" && fspath.Within(c.Worktree.Name(), dockerfile) {
		if build.Dockerfile, err = c.copyDockerfile(dockerfile); err != nil {
			return err
		}
	}
	if build.Context, err = c.copyContext(build.Context, ignoreFiles...); err != nil {
		return err
	}
	for name, context := range build.AdditionalContexts {
		build.AdditionalContexts[name], err = c.copyContext(context, filepath.Join(context, ".dockerignore"))
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *ContextCopier) copyDockerfile(file string) (string, error) {
	name, _ := fspath.Below(c.Worktree.Name(), file)
	copied, err := os.CreateTemp(c.Dir, "Dockerfile")
	if err != nil {
		return "", err
	}
	return copied.Name(), errors.Join(c.read(name, copied), copied.Close())
}

func (c *ContextCopier) copyContext(context string, ignoreFiles ...string) (string, error) {
	folder, inside := fspath.Below(c.Worktree.Name(), context)
	if !inside {
		return context, nil
	}
	patterns, err := dockerignore.Read(c.Worktree, ignoreFiles)
	if err != nil {
		return "", err
	}
	ignored, err := dockerignore.NewPatterns(patterns)
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(c.Dir, "context")
	if err != nil {
		return "", err
	}
	target, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer target.Close()
	return dir, fs.WalkDir(c.Worktree.FS(), folder, func(name string, entry fs.DirEntry, err error) error {
		relative := strings.TrimPrefix(name, folder+"/")
		if err != nil || name == folder || relative == ".dockerignore" { // its patterns are applied here
			return err
		}
		if entry.IsDir() && ignored.MatchAllIn(relative) {
			return fs.SkipDir
		}
		if ignored.Match(relative) {
			return nil
		}
		return c.copyEntry(name, entry, target, relative)
	})
}

func (c *ContextCopier) copyEntry(name string, entry fs.DirEntry, target *os.Root, as string) error {
	info, err := entry.Info()
	if err == nil {
		err = target.MkdirAll(path.Dir(as), 0o755)
	}
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return target.MkdirAll(as, info.Mode().Perm()|0o700)
	case info.Mode()&fs.ModeSymlink != 0:
		link, err := c.Worktree.Readlink(name)
		if err != nil {
			return err
		}
		return target.Symlink(link, as)
	case !info.Mode().IsRegular():
		return nil
	}
	file, err := target.Create(as)
	if err != nil {
		return err
	}
	return errors.Join(c.read(name, file), file.Chmod(info.Mode().Perm()), file.Close())
}

func (c *ContextCopier) read(name string, to io.Writer) error {
	// Opening a named pipe would otherwise wait for ever.
	file, err := c.Worktree.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return cmp.Or(err, fmt.Errorf("%q is not a regular file", name))
	}
	c.copied += info.Size()
	if c.copied > maxContext {
		return fmt.Errorf("the build context is past the limit of %d GB; add to .dockerignore, "+
			"or run `docker sandbox restart --build` on the host", maxContext>>30)
	}
	_, err = io.Copy(to, io.LimitReader(file, info.Size()))
	return err
}

const (
	// readsRepository matches a git command that needs a repository, also after an option such as -C DIR.
	readsRepository = `\bgit\s+(-\S+\s+(\S+\s+)?)?(describe|rev-parse|rev-list|log|show|status|tag|branch|ls-files|diff)\b`
	// namesGitFolder matches .git as a path, and not as the end of a clone's URL.
	namesGitFolder = `(^|[\s/=])\.git\b`
)

var gitInDockerfile = regexp.MustCompile(readsRepository + `|` + namesGitFolder)

// SeesGit reports whether a build's context holds the worktree's .git, which is no repository there,
// and whether its Dockerfile shows that it needs one.
func SeesGit(worktree *os.Root, build *types.BuildConfig) (sees, needs bool) {
	if build == nil || build.Context != worktree.Name() {
		return false, false
	}
	entry, err := worktree.Lstat(".git")
	lines, _ := dockerignore.Read(worktree, dockerignore.Files(build))
	ignored, badPattern := dockerignore.NewPatterns(lines)
	if err != nil || entry.IsDir() || badPattern != nil || ignored.Match(".git/HEAD") {
		return false, false
	}
	dockerfile := bytes.NewBufferString(build.DockerfileInline)
	if name, inside := fspath.Below(worktree.Name(), fspath.Absolute(build.Context, build.Dockerfile)); inside && dockerfile.Len() == 0 {
		_ = (&ContextCopier{Worktree: worktree, copied: maxContext - 1<<20}).read(name, dockerfile) // at most 1 MB
	}
	return true, gitInDockerfile.Match(dockerfile.Bytes())
}
