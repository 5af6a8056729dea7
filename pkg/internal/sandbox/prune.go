package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// keptFor is how long saved work and agents' logs stay.
const keptFor = 90 * 24 * time.Hour

// Prunable is one thing that prune would remove.
type Prunable struct {
	What   string
	Reason string
	// Remove refuses where work would be lost.
	Remove func(context.Context) error
}

// Prunable lists what has outlived its use, in the order in which to remove it.
// It changes nothing. What it cannot judge is left out, and named in the error.
func (m *Manager) Prunable(ctx context.Context) ([]Prunable, error) {
	limit := time.Now().Add(-keptFor)
	// Saving reuses a ref that holds the same work, so old refs go before any sandbox saves.
	work, workErr := m.expiredWork(ctx, limit)
	logs, logsErr := m.expiredLogs(limit)
	sandboxes, sandboxesErr := m.finishedSandboxes(ctx)
	claims, claimsErr := m.staleClaims(ctx)
	return slices.Concat(work, logs, sandboxes, claims), errors.Join(workErr, logsErr, sandboxesErr, claimsErr)
}

func (m *Manager) expiredWork(ctx context.Context, limit time.Time) ([]Prunable, error) {
	list, err := gitsync.SavedBefore(ctx, m.Repo, limit)
	var expired []Prunable
	for _, saved := range list {
		expired = append(expired, Prunable{
			What: "saved work " + saved.Ref, Reason: "saved " + text.Ago(saved.Time),
			Remove: func(ctx context.Context) error {
				return saved.Expire(ctx, m.Repo, stateDir(m.Repo.CommonDir, saved.SandboxID()))
			},
		})
	}
	return expired, err
}

func (m *Manager) finishedSandboxes(ctx context.Context) ([]Prunable, error) {
	states, failures := m.States(ctx)
	var finished []Prunable
	for _, state := range states {
		if state.Problem != nil {
			m.Events.Warn("passing over sandbox %q: %s", state.Branch, state.ProblemText())
			continue
		}
		s := &Sandbox{State: state, Manager: m}
		end, err := s.ending(ctx)
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("sandbox %q could not be checked: %w", s.Branch, err))
		} else if end.reason != "" {
			what := fmt.Sprintf("sandbox %q with its data", s.Branch)
			if end.worktree {
				what += ", worktree and branch"
			}
			finished = append(finished, Prunable{What: what, Reason: end.reason, Remove: func(ctx context.Context) error { return s.prune(ctx, end) }})
		}
	}
	return finished, failures
}

// ending is why a sandbox is finished with. The zero ending means that it is not.
type ending struct {
	reason   string
	worktree bool // the worktree and the branch go too
}

func (s *Sandbox) ending(ctx context.Context) (ending, error) {
	tip, err := s.Repo.Resolve(ctx, git.BranchRef(s.Branch))
	if err != nil {
		return ending{}, err
	}
	worktree, err := s.openWorktree(ctx)
	if err != nil {
		return ending{}, err
	}
	end := ending{worktree: s.Temporary}
	switch {
	case tip == "":
		end.reason = "its branch is gone"
	case worktree == nil && s.hasMovedWorktree():
		return ending{}, nil
	case worktree == nil:
		end.reason = "its worktree is gone"
	default:
		if merged, err := s.ownCommitsMerged(ctx, tip); !merged || err != nil {
			return ending{}, err
		}
		end = ending{reason: "merged into " + s.Base, worktree: s.ownsWorktree()}
	}
	_, containers, err := s.containers(ctx)
	if err != nil || anyRunning(containers) {
		return ending{}, err
	}
	return end, nil
}

// hasMovedWorktree reports whether the branch is checked out elsewhere, where the next start will find it.
func (s *Sandbox) hasMovedWorktree() bool {
	for path, branch := range s.Repo.QuickHeads() {
		if _, err := os.Stat(path); err == nil && branch == s.Branch && path != s.Worktree() && path != s.Repo.Root {
			return true
		}
	}
	return false
}

var errChanged = errors.New("it has been started or changed since it was listed; run `docker sandbox prune` again")

// prune looks again, since the user may have taken long over the question.
func (s *Sandbox) prune(ctx context.Context, listed ending) error {
	err := s.Clean(ctx, s.Branch, CleanOptions{Worktree: listed.worktree, Images: true, check: func(ctx context.Context) error {
		end, err := s.ending(ctx)
		if err == nil && end != listed {
			return errChanged
		}
		return err
	}})
	if err == nil || errors.Is(err, errChanged) || ctx.Err() != nil {
		return err
	}
	command := "docker sandbox clean "
	if listed.worktree {
		command += "--worktree "
	}
	return fmt.Errorf("%w\nprune never forces; to remove this sandbox yourself, use `%s%s`", err, command, text.Quote(s.Branch))
}
