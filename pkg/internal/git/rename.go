package git

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Rename is a `git branch --move` as a branch's reflog records it.
type Rename struct {
	From string
	Time time.Time
}

// Renames returns the former names of each of branches, the latest first.
func (r *Repo) Renames(ctx context.Context, branches []string) (map[string][]Rename, error) {
	renames := map[string][]Rename{}
	if len(branches) == 0 {
		return renames, nil
	}
	var refs strings.Builder
	for _, branch := range branches {
		refs.WriteString(BranchRef(branch) + "\n")
	}
	entries, err := r.Store(ctx, "log", "--walk-reflogs", "--date=unix", "--format=%gD %gs", "--fixed-strings",
		"--grep-reflog=Branch: ", "--ignore-missing", "--stdin").Input(refs.String()).Lines()
	copied := map[string]bool{}
	for _, entry := range entries {
		match := renameEntry.FindStringSubmatch(entry)
		if match == nil {
			continue
		}
		branch, seconds, action, from := match[1], match[2], match[3], match[4]
		// A copy inherits the reflog of its original, which is another branch's past.
		copied[branch] = copied[branch] || action == "copied"
		if !copied[branch] {
			when, _ := strconv.ParseInt(seconds, 10, 64)
			renames[branch] = append(renames[branch], Rename{From: from, Time: time.Unix(when, 0)})
		}
	}
	return renames, err
}

// Git has no other record of a rename, and never translates this one.
var renameEntry = regexp.MustCompile(`^refs/heads/(\S+)@\{(\d+)\} Branch: (renamed|copied) refs/heads/(\S+) to `)

// Branches returns the names of the local branches.
func (r *Repo) Branches(ctx context.Context) ([]string, error) {
	return r.Store(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", BranchRef("")).Lines()
}

// QuickHeads returns the branch of each worktree by its path, or "" for one that is detached.
// It starts git only if the refs are in a reftable.
func (r *Repo) QuickHeads() map[string]string {
	gitDirs := r.adminDirs()
	gitDirs[r.Root] = r.GitDir
	if r.hasReftable() {
		return r.askHeads(context.Background(), gitDirs) // these commands take no lock, and wait for nothing
	}
	heads := map[string]string{}
	for path, gitDir := range gitDirs {
		head, _ := os.ReadFile(filepath.Join(gitDir, "HEAD"))
		heads[path] = branchAfter(string(head), "ref: "+BranchRef(""))
	}
	return heads
}

// askHeads asks about each worktree apart if git cannot list them, as while one is half registered.
func (r *Repo) askHeads(ctx context.Context, gitDirs map[string]string) map[string]string {
	worktrees, _ := r.Worktrees(ctx)
	heads := map[string]string{}
	for path, gitDir := range gitDirs {
		if at := slices.IndexFunc(worktrees, func(w Worktree) bool { return w.Path == path }); at >= 0 {
			heads[path] = worktrees[at].Branch
			continue
		}
		head, _ := r.Store(ctx, "symbolic-ref", "--quiet", "HEAD").Env("GIT_DIR=" + gitDir).Line()
		heads[path] = branchAfter(head, BranchRef(""))
	}
	return heads
}

func branchAfter(head, prefix string) string {
	if branch, attached := strings.CutPrefix(strings.TrimSpace(head), prefix); attached {
		return branch
	}
	return ""
}
