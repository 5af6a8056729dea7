package gitsync

import (
	"fmt"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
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
		cause = "the host and the sandbox both changed " + text.List(e.Paths)
	}
	return strings.Join([]string{
		"sync conflict: " + cause,
		"The host is unchanged. The sandbox's work is saved at " + e.Saved.Ref,
		"To combine the two, commit or move aside the host's edits to those files, then run:",
		restoreCommands(e.Saved, e.worktree, e.branch, e.newCommits, e.shared),
	}, "\n")
}

// RestoreCommands returns the lines that bring saved work into the host's worktree, and from there into the sandbox.
func RestoreCommands(saved Saved, worktree, branch string, shared bool) string {
	return restoreCommands(saved, worktree, branch, true, shared)
}

func restoreCommands(saved Saved, worktree, branch string, newCommits, shared bool) string {
	git, tip := "  git -C "+text.Quote(worktree), saved.Ref
	if saved.Uncommitted {
		tip += "^"
	}
	var lines []string
	if newCommits {
		lines = append(lines, git+" merge "+text.Quote(tip))
	}
	if saved.Uncommitted && !shared {
		lines = append(lines, git+" stash apply "+saved.Ref)
	}
	return strings.Join(append(lines, "  docker sandbox sync-in "+text.Quote(branch)+" --uncommitted"), "\n")
}

// PausedError means that one side is on another branch, or in the middle of a
// merge or rebase. Neither was touched, and the sandbox's work is saved.
type PausedError struct {
	Obstacle string
	// OnlyInSandbox means that the host is in order, so someone in the sandbox can end the pause.
	OnlyInSandbox bool
	Branch        string
	Saved         Saved // zero if the sandbox had nothing new
}

func (e *PausedError) Error() string {
	message := fmt.Sprintf("sync is paused: %s. It resumes when both sides are on %q with no merge or rebase under way.", e.Obstacle, e.Branch)
	if e.Saved.Ref != "" {
		message += "\nThe sandbox's work is saved at " + e.Saved.Ref
	}
	return message
}
