package gitsync

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// sendModules fills the sandbox's submodules with the commits that the host has
// checked out. They get no repository, so edits in them cannot come back.
func (r *round) sendModules(ctx context.Context) error {
	modules, err := r.Worktree.Submodules(ctx)
	if err != nil {
		return err
	}
	for _, module := range modules {
		path, err := filepath.Rel(r.Worktree.Root, module.Root)
		if err != nil {
			return err
		}
		path = filepath.ToSlash(path)
		tree, err := module.Store(ctx, "rev-parse", "HEAD^{tree}").ID()
		if err != nil {
			return fmt.Errorf("submodule %q: %w", path, err)
		}
		if r.state.Modules[path] == tree {
			continue
		}
		if err := r.sandbox.sendPack(ctx, module, string(tree)+"\n"); err != nil {
			return err
		}
		if err := r.session.tell(ctx, path, "module", fmt.Sprintf("%x", sha256.Sum256([]byte(path))), string(tree)); err != nil {
			return fmt.Errorf("submodule %q: undo its edits in the sandbox, then sync again: %w", path, err)
		}
		if r.state.Modules == nil {
			r.state.Modules = map[string]git.ID{}
		}
		r.state.Modules[path], r.state.Arrived, r.result.SandboxChanged = tree, true, true
		if err := r.record(); err != nil {
			return err
		}
	}
	return nil
}
