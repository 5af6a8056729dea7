package gitsync

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// SavedBefore returns the work of every sandbox, present or removed, that was saved before limit.
func SavedBefore(ctx context.Context, repo *git.Repo, limit time.Time) ([]Saved, error) {
	list, err := listSaved(ctx, repo, refRoot)
	// A ref whose time cannot be read has no known age.
	return slices.DeleteFunc(list, func(saved Saved) bool { return saved.Time.IsZero() || !saved.Time.Before(limit) }), err
}

// SandboxID returns the id of the sandbox whose work this is.
func (s Saved) SandboxID() string {
	id, _, _ := strings.Cut(strings.TrimPrefix(s.Ref, refRoot), "/")
	return id
}

// Expire deletes the ref, unless it has moved since it was listed. If the sandbox
// whose state is in stateDir still holds the work, it will save it again.
func (s Saved) Expire(ctx context.Context, repo *git.Repo, stateDir string) error {
	err := updateState(ctx, stateDir, func(known *state) {
		known.Kept = slices.DeleteFunc(known.Kept, func(id git.ID) bool { return id == s.Commit })
	})
	if err != nil {
		return err
	}
	return repo.Store(ctx, "update-ref", "--no-deref", "-d", s.Ref, string(s.Commit)).Run()
}
