package gitsync

import (
	"fmt"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/ui"
)

// ConflictError means that both sides changed in ways that do not merge. Neither
// was touched, and the sandbox's work is saved.
type ConflictError struct {
	Paths     []string
	Rewritten bool // both sides rewrote history
	Saved     Saved

	branch, worktree string
	newCommits       bool
	shared           bool
}

func (e *ConflictError) Error() string {
	cause := "the host and the sandbox both rewrote history"
	if !e.Rewritten {
		cause = "the host and the sandbox both changed " + ui.List(e.Paths)
	}
	git, tip := "  git -C "+ui.Quote(ui.Path(e.worktree)), e.Saved.Ref
	if e.Saved.Uncommitted {
		tip += "^"
	}
	lines := []string{
		"sync conflict: " + cause,
		"The host is unchanged. The sandbox's work is saved at " + e.Saved.Ref,
		"To combine the two, commit or move aside the host's edits to those files, then run:",
	}
	if e.newCommits {
		lines = append(lines, git+" merge "+ui.Quote(tip))
	}
	if e.Saved.Uncommitted && !e.shared {
		lines = append(lines, git+" stash apply "+e.Saved.Ref)
	}
	return strings.Join(append(lines, "  docker sandbox sync-in "+ui.Quote(e.branch)+" --uncommitted"), "\n")
}

// PausedError means that one side is on another branch, or in the middle of a
// merge or rebase. Neither was touched, and the sandbox's work is saved.
type PausedError struct {
	Obstacle string
	Branch   string
	Saved    Saved // zero if the sandbox had nothing new
}

func (e *PausedError) Error() string {
	text := fmt.Sprintf("sync is paused: %s. It resumes when both sides are on %q with no merge or rebase under way.", e.Obstacle, e.Branch)
	if e.Saved.Ref != "" {
		text += "\nThe sandbox's work is saved at " + e.Saved.Ref
	}
	return text
}
