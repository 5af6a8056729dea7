package gitsync

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// Each submodule that the host has checked out gets a private repository, at the same place in the sandbox's git
// directory as in the host's. It follows the host's commit, and nothing in it comes back.

// sendModules starts no program unless a submodule has changed.
func (r *round) sendModules(ctx context.Context) error {
	stamp := r.Worktree.SubmoduleStamp()
	if stamp == "" {
		return nil
	}
	if stamp = digest(stamp, r.state.Settings); stamp == r.state.ModuleStamp {
		return nil
	}
	modules, err := r.Worktree.Submodules(ctx)
	if err != nil {
		return err
	}
	for _, module := range modules {
		place, isPlain := r.Worktree.PlaceOf(module)
		if !isPlain {
			continue
		}
		if err := r.sendModule(ctx, module, place); err != nil {
			return fmt.Errorf("submodule %q: %w", place.Path, err)
		}
	}
	r.state.ModuleStamp = stamp
	if err := r.record(); err != nil {
		return err
	}
	return r.sendMarks(ctx)
}

// shareModules is sendModules for a shared worktree, whose files are right whatever becomes of it.
func (r *round) shareModules(ctx context.Context) error {
	if r.Worktree == nil {
		return nil
	}
	r.removeEmptyGitFiles()
	err := r.sendModules(ctx)
	if err == nil || ctx.Err() != nil {
		return err
	}
	return r.warnOnce("submodules", []string{digest(r.Worktree.SubmoduleStamp())}, func([]string) string {
		return fmt.Sprintf("git in the sandbox may not see a submodule's present commit; each sync tries again: %v", err)
	})
}

// removeEmptyGitFiles removes the mount point that the engine makes for a submodule which
// has gone since the last start. The host's git fails on it.
func (r *round) removeEmptyGitFiles() {
	if len(r.state.Modules) == 0 {
		return
	}
	worktree, err := os.OpenRoot(r.Worktree.Root)
	if err != nil {
		return
	}
	defer worktree.Close()
	for folder := range r.state.Modules {
		if info, err := worktree.Lstat(folder + "/.git"); err == nil && info.Mode().IsRegular() && info.Size() == 0 {
			_ = worktree.Remove(folder + "/.git")
		}
	}
}

func (r *round) sendModule(ctx context.Context, module *git.Repo, place git.SubmodulePlace) error {
	head, err := module.Store(ctx, "rev-parse", "--verify", "HEAD").ID()
	if err != nil {
		return err
	}
	refs, err := module.Refs(ctx, "refs/tags", "refs/remotes")
	if err != nil {
		return err
	}
	settings := r.userSettings(module)
	wanted := digest(head, refs, settings)
	if r.state.Modules[place.Path] == wanted {
		return nil
	}
	key := fmt.Sprintf("%x", sha256.Sum256([]byte(place.Path)))
	known, err := r.makeModule(ctx, module, place, key, settings)
	if err != nil {
		return err
	}
	if err := r.sendModuleHistory(ctx, module, key, head, known, refs); err != nil {
		return err
	}
	gitFile := "gitdir: " + path.Join(r.Layout.GitDir, place.GitDir)
	if !r.Layout.SharedWorktree { // a service may have the code at another path
		gitFile = "gitdir: " + strings.Repeat("../", strings.Count(place.Path, "/")+1) + ".git/" + place.GitDir
	}
	reply, err := r.session.exchange(ctx, gitFile+"\n", "module", key, string(head))
	if err != nil {
		return fmt.Errorf("undo its edits in the sandbox, then sync again: %w", err)
	}
	if r.state.Modules == nil {
		r.state.Modules = map[string]string{}
	}
	r.state.Modules[place.Path] = wanted
	if strings.Contains(reply, "moved") && !r.Layout.SharedWorktree {
		r.state.Arrived, r.result.SandboxChanged = true, true
	}
	if err := r.record(); err != nil || !strings.Contains(reply, "uncovered") || !r.Layout.CoversModules {
		return err
	}
	return r.warnOnce("uncovered", []string{place.Path}, func([]string) string {
		return fmt.Sprintf("git in the sandbox cannot enter submodule %q, which was checked out after the start; "+
			"`docker sandbox start -d %s` adds it", place.Path, text.Quote(r.Branch))
	})
}

// makeModule makes or refreshes the repository, and returns what it has been sent before.
func (r *round) makeModule(
	ctx context.Context, module *git.Repo, place git.SubmodulePlace, key string, settings map[string]string,
) (known []git.ID, err error) {
	description := lines([]string{place.Path, place.GitDir, place.ParentGitDir, place.Name}) + baseConfig(module)
	reply, err := r.session.exchange(ctx, description, "make_module", key)
	if err != nil {
		return nil, err
	}
	for id := range strings.FieldsSeq(reply) {
		if git.ID(id).Valid() {
			known = append(known, git.ID(id))
		}
	}
	if settings, err = r.fitToVersion(ctx, settings); err != nil {
		return nil, err
	}
	if err := r.session.tell(ctx, configText(settings), "in_module", key, "put", settingsFile); err != nil {
		return nil, err
	}
	if shallow := readOptional(filepath.Join(module.CommonDir, "shallow")); shallow != "" {
		err = r.session.tell(ctx, shallow, "in_module", key, "append", "shallow")
	}
	return known, err
}

func (r *round) sendModuleHistory(
	ctx context.Context, module *git.Repo, key string, head git.ID, known []git.ID, refs map[string]git.ID,
) error {
	common, err := module.Present(ctx, withoutEmpty(known))
	if err != nil {
		return err
	}
	tips := withoutEmpty(append(slices.Collect(maps.Values(refs)), head))
	if slices.ContainsFunc(tips, func(id git.ID) bool { return common[id] == "" }) {
		if err := r.sandbox.sendPack(ctx, module, revisions(tips, common), "in_module", key); err != nil {
			return err
		}
	}
	var updates strings.Builder
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		fmt.Fprintf(&updates, "update %s %s\n", name, refs[name])
	}
	// These tell the host's commits from those that were made in the sandbox.
	for _, id := range tips {
		if common[id] == "" {
			fmt.Fprintf(&updates, "update refs/sandbox-host/%s %[1]s\n", id)
		}
	}
	return r.session.tell(ctx, updates.String(), "in_module", key, "refs")
}
