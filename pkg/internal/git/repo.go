package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
)

// WorktreesDir is the folder of the main checkout that holds our worktrees, unless the user chooses another.
const WorktreesDir = ".worktrees"

const minimumVersion = "2.38"

// Repo is a repository as seen from one of its worktrees.
type Repo struct {
	Root      string // the worktree's top folder
	GitDir    string // holds this worktree's HEAD and index
	CommonDir string // holds the objects and refs
	Bare      bool   // the main checkout is itself a linked worktree
	Config    Config
	env       []string
}

// Open returns the main checkout of the repository that contains dir.
func Open(ctx context.Context, dir string) (*Repo, error) {
	var repo *Repo
	var group errgroup.Group
	group.Go(func() (err error) {
		repo, err = discover(ctx, dir)
		return err
	})
	versionErr := checkVersion(ctx)
	if err := group.Wait(); versionErr == nil {
		return repo, err
	}
	return nil, versionErr
}

func checkVersion(ctx context.Context) error {
	version, err := Version(ctx)
	if err != nil {
		return err
	}
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil || major < 2 || major == 2 && minor < 38 {
		return fmt.Errorf("git %s is too old; install git %s or later", version, minimumVersion)
	}
	return nil
}

// Version returns the version of the host's git.
func Version(ctx context.Context) (string, error) {
	line, err := command(ctx, "", nil, "version").Line()
	return strings.TrimPrefix(line, "git version "), err
}

func discover(ctx context.Context, dir string) (*Repo, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	start := outsideSandboxes(dir)
	common, err := command(ctx, start, nil, "rev-parse", "--path-format=absolute", "--git-common-dir").Line()
	var failure *Error
	if errors.As(err, &failure) {
		return nil, fmt.Errorf("%s is not a git repository that git can use; run this from a checkout, or create one with `git init` (%s)", dir, failure.Stderr)
	} else if err != nil {
		return nil, err
	}
	if common, err = filepath.EvalSymlinks(filepath.FromSlash(common)); err != nil {
		return nil, err
	}
	repo, err := newRepo(ctx, filepath.Dir(common), common, common)
	switch {
	case err != nil:
		return nil, err
	case repo.Config.Bool("core.bare"):
		return openBare(ctx, common, repo.Config)
	case repo.Config["core.worktree"] != "":
		repo.Root = fspath.Absolute(common, repo.Config["core.worktree"])
	case filepath.Base(common) != ".git":
		top, err := command(ctx, start, nil, "rev-parse", "--show-toplevel").Line()
		repo.Root = filepath.FromSlash(top)
		return repo, err
	}
	return repo, nil
}

// outsideSandboxes moves dir up out of any sandbox's worktree, where the
// nearest .git could be one that the sandbox made.
func outsideSandboxes(dir string) string {
	outside := dir
	for parent := filepath.Dir(dir); parent != dir; dir, parent = parent, filepath.Dir(parent) {
		if filepath.Base(dir) == WorktreesDir && exists(filepath.Join(parent, ".git")) {
			outside = parent
		} else if isMarkedWorktree(dir) {
			outside = dir // no sandbox can write to this .git
		}
	}
	return outside
}

func newRepo(ctx context.Context, root, gitDir, commonDir string) (*Repo, error) {
	repo := &Repo{Root: root, GitDir: gitDir, CommonDir: commonDir}
	return repo, repo.readConfig(ctx)
}

// Git prepares a command that runs in the worktree.
func (r *Repo) Git(ctx context.Context, args ...string) *Cmd {
	return command(ctx, r.Root, r.env, args...).Env("GIT_DIR="+r.GitDir, "GIT_WORK_TREE="+r.Root)
}

// Store prepares a command that needs objects and refs only. It runs inside the
// git directory, so it reads no attributes and works with the worktree gone.
func (r *Repo) Store(ctx context.Context, args ...string) *Cmd {
	return command(ctx, r.CommonDir, r.env, args...).Env("GIT_DIR="+r.CommonDir, "GIT_WORK_TREE="+r.CommonDir).
		Index(filepath.Join(r.CommonDir, "sandbox", "no-index"))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
