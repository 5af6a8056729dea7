package state

import (
	"context"
	"path/filepath"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// LockSandbox keeps other commands from starting, stopping or cleaning the sandbox of branch.
func (s *Store) LockSandbox(ctx context.Context, branch string) (unlock func(), err error) {
	return s.lock(ctx, branch)
}

// LockRepository keeps other commands from changing the repository's refs and its list of worktrees.
func (s *Store) LockRepository(ctx context.Context) (unlock func(), err error) {
	return s.lock(ctx, "")
}

// LockTemporary keeps other commands from replacing a temporary sandbox that is in use.
func (s *Store) LockTemporary(ctx context.Context, branch string) (unlock func(), err error) {
	return s.lock(ctx, "temporary "+branch)
}

// lock must name its files as every release does, so that two versions exclude each other.
func (s *Store) lock(ctx context.Context, key string) (unlock func(), err error) {
	cache, err := store.CacheDir()
	if err != nil {
		return nil, err
	}
	return store.Lock(ctx, filepath.Join(cache, "locks", names.Digest(s.Repo.CommonDir, key)[:16]))
}
