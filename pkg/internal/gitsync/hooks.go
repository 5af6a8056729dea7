package gitsync

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// The sandbox runs the hooks whose code is in the repository. No hook of the host is copied,
// since it may hold a credential, and one that needs a program of the host would refuse every commit.

//go:embed run-hook.sh
var runHookScript string

const hooksFile = "hooks.config"

// huskyHooks are the hooks that husky serves, of those that can fire where nothing is pushed.
var huskyHooks = []string{
	"applypatch-msg", "commit-msg", "post-applypatch", "post-checkout", "post-commit", "post-merge", "post-rewrite",
	"pre-applypatch", "pre-auto-gc", "pre-commit", "pre-merge-commit", "pre-rebase", "prepare-commit-msg",
}

var allHooks = slices.Concat(huskyHooks, []string{"post-index-change", "reference-transaction"})

// hookPlan is how the sandbox gets the host's hooks.
type hookPlan struct {
	hooksPath string   // its core.hooksPath
	lines     []string // "HOOK RUNNER PATH", where the runner is "link" or one of run-hook.sh
	leftOut   []string // the hooks in folder that it does not get
	folder    string
}

func (p *hookPlan) add(hook, runner, file string) {
	p.lines = append(p.lines, hook+" "+runner+" "+file)
}

// hookFolders returns where the host has its hooks, and that place in the code if it is one. The first
// folder is the one that git uses; the second is the main checkout's, in which a tool may have generated them.
func (s *Syncer) hookFolders() (folders []string, inCode string) {
	configured := expandHome(s.Worktree.Config["core.hookspath"])
	if configured == "" {
		return []string{filepath.Join(s.Repo.CommonDir, "hooks")}, ""
	}
	folder := fspath.Absolute(s.Worktree.Root, configured)
	if inCode = s.placeInCode(folder); inCode != "" {
		return []string{filepath.Join(s.Worktree.Root, inCode), filepath.Join(s.Repo.Root, inCode)}, inCode
	}
	return []string{folder, fspath.Absolute(s.Repo.Root, configured)}, ""
}

// PrePushHook returns the file of the user's pre-push hook for a worktree, or "". That of Git LFS does not count.
func PrePushHook(repo, worktree *git.Repo) string {
	folders, inCode := (&Syncer{Repo: repo, Worktree: worktree}).hookFolders()
	for _, folder := range folders {
		file := filepath.Join(folder, "pre-push")
		if runnable(file) == nil || lfsHook.MatchString(readUserFile(worktree, file)) {
			continue
		}
		// husky has a runner for every hook, whether or not the user has a script for it.
		if scripts := huskyScripts(inCode); scripts != "" {
			file = filepath.Join(worktree.Root, scripts, "pre-push")
		}
		if _, err := os.Stat(file); err == nil {
			return file
		}
	}
	return ""
}

// placeInCode returns the path of a file in the branch's worktree or the main checkout, or "".
func (s *Syncer) placeInCode(file string) string {
	for _, root := range []string{s.Worktree.Root, s.Repo.Root} {
		if below, ok := fspath.Below(root, file); ok {
			if top, _, _ := strings.Cut(below, "/"); top == ".git" || strings.Contains(below, "\n") {
				return ""
			}
			return below
		}
	}
	return ""
}

// runnable returns nil unless git would run file as a hook.
func runnable(file string) os.FileInfo {
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() || info.Mode()&0o100 == 0 && runtime.GOOS != "windows" {
		return nil
	}
	return info
}

// hooksIn returns the hooks that git would run from folder, and a text that changes with them.
func hooksIn(folder string) (hooks []string, stamp string) {
	for _, hook := range allHooks {
		if info := runnable(filepath.Join(folder, hook)); info != nil {
			hooks, stamp = append(hooks, hook), fmt.Sprintln(stamp, hook, info.Size(), info.ModTime().UnixNano())
		}
	}
	return hooks, stamp
}

func (r *round) sendHooks(ctx context.Context) error {
	folders, inCode := r.hookFolders()
	stamp := inCode
	for _, folder := range folders {
		if _, hooks := hooksIn(folder); hooks != "" {
			stamp += folder + hooks
		}
	}
	if stamp != "" {
		stamp = digest(stamp, runHookScript)
	}
	if stamp == r.state.Hooks {
		return nil
	}
	plan, err := r.planHooks(ctx, folders, inCode)
	if err != nil {
		return err
	}
	config := configText(map[string]string{"core.hookspath": plan.hooksPath})
	if err := r.putFiles(ctx, map[string]string{hooksFile: config, "run-hook.sh": runHookScript}); err != nil {
		return err
	}
	if err := r.session.tell(ctx, lines(plan.lines), "hooks"); err != nil {
		return err
	}
	r.state.Hooks = stamp
	err = r.warnOnce("hook "+plan.folder, plan.leftOut, func(hooks []string) string {
		return fmt.Sprintf("git in the sandbox does not run %s in %s, which the branch does not track; to have hooks "+
			"there, commit them to a folder such as .githooks and run `git config core.hooksPath .githooks`",
			text.List(hooks), text.ShortPath(r.WorkDir, plan.folder))
	})
	return cmp.Or(err, r.record())
}

func (r *round) planHooks(ctx context.Context, folders []string, inCode string) (plan hookPlan, _ error) {
	if scripts := huskyScripts(inCode); scripts != "" {
		for _, hook := range huskyHooks {
			plan.add(hook, "husky", scripts+"/"+hook)
		}
		return plan, nil
	}
	plan.hooksPath = inCode
	var hooks []string
	for _, plan.folder = range folders {
		if hooks, _ = hooksIn(plan.folder); len(hooks) > 0 {
			break
		}
	}
	if len(hooks) == 0 || inCode != "" && r.Layout.SharedWorktree && plan.folder == folders[0] {
		return plan, nil
	}
	tracked, err := r.trackedFiles(ctx)
	if err != nil {
		return plan, err
	}
	for _, hook := range hooks {
		if inCode == "" {
			r.planHook(ctx, &plan, hook, tracked)
		} else if _, isTracked := tracked[path.Join(inCode, hook)]; !isTracked {
			plan.leftOut = append(plan.leftOut, hook)
		}
	}
	return plan, nil
}

func (r *round) trackedFiles(ctx context.Context) (map[string]git.Entry, error) {
	tip := r.host.refs[git.BranchRef(r.Branch)]
	if tip == "" {
		return nil, nil
	}
	return r.Repo.Entries(ctx, tip)
}

// huskyScripts returns the folder of the user's scripts if hooksPath is husky's. Its own part, in "_", is
// generated and ignored, so a new worktree lacks it. Version 9 points git at that part, and earlier ones above it.
func huskyScripts(hooksPath string) string {
	switch path.Base(hooksPath) {
	case "_":
		return path.Dir(hooksPath)
	case ".husky":
		return hooksPath
	}
	return ""
}

var (
	preCommitHook = regexp.MustCompile(`hook-impl '?--config=([^\s')]+)`)
	lfsHook       = regexp.MustCompile(`\A#!.*\s+(command -v git-lfs .*\s+)?git lfs [a-z-]+ "\$@"\s*\z`)
)

// planHook is for a hook outside the code. It may lead to a file of the code, or to a tool that reads one.
func (r *round) planHook(ctx context.Context, plan *hookPlan, hook string, tracked map[string]git.Entry) {
	file := filepath.Join(plan.folder, hook)
	target, _ := filepath.EvalSymlinks(file)
	if _, isTracked := tracked[r.placeInCode(target)]; isTracked {
		plan.add(hook, "link", r.placeInCode(target))
		return
	}
	script := readUserFile(r.Worktree, file)
	switch settings := preCommitHook.FindStringSubmatch(script); {
	case lfsHook.MatchString(script): // the sandbox has a filter of its own
	case settings != nil && filepath.IsLocal(settings[1]):
		plan.add(hook, "pre-commit", settings[1])
	case strings.Contains(script, "call_lefthook"):
		plan.add(hook, "lefthook", ".")
	default:
		id, _ := r.Repo.Store(ctx, "hash-object", "--stdin").Input(script).ID()
		if original := fileWithContent(tracked, id); original != "" && script != "" {
			plan.add(hook, "script", original)
		} else {
			plan.leftOut = append(plan.leftOut, hook)
		}
	}
}

// fileWithContent returns the first such path, or "".
func fileWithContent(files map[string]git.Entry, id git.ID) (first string) {
	for name, entry := range files {
		if entry.ID == id && !strings.Contains(name, "\n") && (first == "" || name < first) {
			first = name
		}
	}
	return first
}

func lines(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return strings.Join(items, "\n") + "\n"
}
