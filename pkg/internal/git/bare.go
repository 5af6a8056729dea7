package git

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// mainMark is an empty file in the git directory of the worktree that is a bare repository's main checkout.
// It follows `git worktree move`, and goes with `git worktree remove`.
const mainMark = "docker-sandbox-main"

// openBare returns a bare repository's main checkout: the worktree that had the default branch when we first
// looked. Sandboxes' ids and paths derive from it, so a later switch of branch does not change it.
func openBare(ctx context.Context, common string, config Config) (*Repo, error) {
	bare := &Repo{Root: common, GitDir: common, CommonDir: common, Config: config, Bare: true, env: config.safeEnv()}
	gitDirs := bare.adminDirs()
	if state := filepath.Join(common, "sandbox"); gitDirs[state] != "" {
		return nil, fmt.Errorf("sandboxes keep their state in %s, which is a worktree; "+
			"move it with `git worktree move`", state)
	}
	root := markedMainCheckout(gitDirs)
	remembered := root != ""
	if !remembered {
		var err error
		if root, err = bare.chooseMainCheckout(ctx, gitDirs); err != nil {
			return nil, err
		}
	}
	if !isSameFolder(linkedGitDir(root), gitDirs[root]) {
		return nil, fmt.Errorf("the main checkout of the bare repository %s was at %s, and is not there now; "+
			"run `git worktree repair NEW_PATH` if it has moved, or else `git worktree prune`", common, root)
	}
	if !remembered {
		if err := os.WriteFile(filepath.Join(gitDirs[root], mainMark), nil, 0o644); err != nil {
			return nil, fmt.Errorf("record that %s is the main checkout: %w", root, err)
		}
	}
	return bare.At(ctx, root)
}

func markedMainCheckout(gitDirs map[string]string) string {
	for _, path := range slices.Sorted(maps.Keys(gitDirs)) {
		if exists(filepath.Join(gitDirs[path], mainMark)) {
			return path
		}
	}
	return ""
}

func (r *Repo) chooseMainCheckout(ctx context.Context, gitDirs map[string]string) (string, error) {
	branch, err := r.bareHead(ctx)
	if branch == "" && err == nil {
		branch, err = r.DefaultBase(ctx, r.Remote(""))
	}
	if err != nil {
		return "", err
	}
	if branch == "" {
		return "", fmt.Errorf("the bare repository %s has no default branch; "+
			"name one with `git symbolic-ref HEAD refs/heads/BRANCH` in that folder", r.CommonDir)
	}
	advice := fmt.Sprintf("`git -C %s worktree add FOLDER %s`", text.Quote(r.CommonDir), text.Quote(branch))
	heads := r.QuickHeads()
	for _, path := range slices.Sorted(maps.Keys(gitDirs)) {
		if heads[path] != branch {
			continue
		}
		if servesASandbox(path, gitDirs) {
			return "", fmt.Errorf("the default branch %q is checked out at %s, which a sandbox has used, "+
				"so that cannot be the main checkout; run `git -C %s switch --detach`, and then %s",
				branch, path, text.Quote(path), advice)
		}
		return path, nil
	}
	return "", fmt.Errorf("%s is a bare repository, and sandboxes need a worktree of its default branch %q "+
		"as the main checkout; make one with %s", r.CommonDir, branch, advice)
}

// servesASandbox reports whether a sandbox may have written to the worktree at path.
func servesASandbox(path string, gitDirs map[string]string) bool {
	for other := range gitDirs {
		if fspath.Within(filepath.Join(other, WorktreesDir), path) {
			return true
		}
	}
	return exists(filepath.Join(gitDirs[path], sandboxMark))
}

// bareHead returns the branch that the bare repository's own HEAD names, or "" if there is no such branch.
func (r *Repo) bareHead(ctx context.Context) (string, error) {
	lines, err := r.Store(ctx, "for-each-ref", "--format=%(HEAD)%(refname:lstrip=2)", BranchRef("")).Lines()
	for _, line := range lines {
		if branch, isHead := strings.CutPrefix(line, "*"); isHead {
			return branch, nil
		}
	}
	return "", err
}

func isSameFolder(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// reservedFolders are those of a git directory that git, Git LFS and we write to.
var reservedFolders = []string{
	"hooks", "info", "lfs", "logs", "modules", "objects", "refs", "reftable", "rr-cache", "sandbox", "worktrees",
}

// IsGitData reports whether path is among the repository's own files. A bare
// repository that holds its main checkout may hold other worktrees too.
func (r *Repo) IsGitData(path string) bool {
	below, inside := fspath.Below(r.CommonDir, path)
	if !inside || !fspath.Within(r.CommonDir, r.Root) {
		return inside
	}
	top, _, _ := strings.Cut(below, "/")
	return !fspath.Within(r.Root, path) && (top == "." || slices.Contains(reservedFolders, top))
}

func trackingRefspec(remote string) string {
	return "+" + BranchRef("*") + ":" + RemoteRef(remote, "*")
}

// trackRemote gives a bare clone the refspec that `git clone --bare` leaves out. Without
// it, no fetch or push, ours or the user's, would record which commits the remote has.
func (r *Repo) trackRemote(ctx context.Context, remote string) error {
	key := "remote." + remote + ".fetch"
	if !r.Bare || r.Config[key] != "" || r.Config["remote."+remote+".url"] == "" {
		return nil
	}
	if isSet, err := r.Store(ctx, "config", "--get-all", key).Test(); isSet || err != nil {
		return err
	}
	return r.Store(ctx, "config", key, trackingRefspec(remote)).Run()
}

// fetch prepares a fetch of refs, or of all branches if there are none. It never moves a
// local branch, which the refspec of a bare repository may ask for, as a mirror's does.
func (r *Repo) fetch(ctx context.Context, remote string, refs ...string) *Cmd {
	args := []string{"fetch", "--quiet", "--no-recurse-submodules", "--no-write-fetch-head"}
	if len(refs) > 0 {
		args = append(args, "--no-tags")
	}
	if r.Bare {
		args = append(args, "--refmap="+trackingRefspec(remote))
		if len(refs) == 0 {
			refs = []string{trackingRefspec(remote)}
		}
	}
	return r.Git(ctx, slices.Concat(args, []string{"--", remote}, refs)...)
}
