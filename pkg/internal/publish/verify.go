package publish

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// CheckOptions are --check, and the flags that it takes over from `check`.
type CheckOptions struct {
	Enabled      bool
	Answers      map[string]string `json:",omitempty"`
	Arm          string            `json:",omitempty"`
	RunScripts   bool              `json:",omitempty"`
	Agent, Model string            `json:",omitempty"`
}

// verifyError is a --verify command that failed.
type verifyError struct {
	command, output string
	cause           error
}

func (e *verifyError) Error() string {
	return fmt.Sprintf("nothing was pushed, since `%s` failed with %v; correct that, or pass --wait to have the agent do it",
		e.command, e.cause)
}

func (e *verifyError) prompt() string {
	return fmt.Sprintf("This branch cannot be published, because `%s` fails. Mend the cause, and commit. "+
		"The end of its output:\n\n%s", e.command, Quote(e.output))
}

func (w *pullWriter) treeOf(ctx context.Context, commit git.ID) (git.ID, error) {
	trees, err := w.repo.Trees(ctx, commit)
	if err != nil {
		return "", err
	}
	return trees[0], nil
}

// verify runs what the options ask for, unless that has passed on tip's code already.
func (w *pullWriter) verify(ctx context.Context, tip git.ID) error {
	if w.options.Verify == "" && !w.options.Check.Enabled {
		return nil
	}
	tree, err := w.treeOf(ctx, tip)
	if err != nil {
		return err
	}
	if w.options.Verify != "" {
		if err := w.runCommand(ctx, tree); err != nil {
			return err
		}
	}
	if !w.options.Check.Enabled || w.checked == tree {
		return nil
	}
	return w.runCheck(ctx, tree)
}

func (w *pullWriter) runCommand(ctx context.Context, tree git.ID) error {
	secrets, err := w.publisher.Secrets(ctx, w.link)
	if err != nil {
		return err
	}
	shown := secrets.Hide(w.options.Verify)
	if passed, err := w.link.Verified(); err != nil ||
		slices.Contains(passed, workspace.Verified{Command: shown, Tree: tree}) {
		return err
	}
	if w.fixer != nil { // it starts a sandbox that is stopped
		if _, err := w.fixer.Open(ctx); err != nil {
			return err
		}
		if secrets, err = w.publisher.Secrets(ctx, w.link); err != nil {
			return err
		}
	}
	if _, err := w.link.SyncBothWays(ctx); err != nil {
		return err
	}
	if err := w.link.PostSyncInIfAlone(ctx); err != nil {
		return err
	}
	w.events.Say("Verifying: %s", shown)
	output := &bounded.Tail{Limit: 8000}
	err = w.link.Verify(ctx, workspace.Verification{
		Command: w.options.Verify, Idle: w.options.VerifyIdle, Secrets: secrets, Output: io.MultiWriter(output, w.events),
	})
	if _, exited := errors.AsType[*engine.ExitError](err); exited {
		return &verifyError{command: shown, output: output.String(), cause: err}
	}
	return err
}

func (w *pullWriter) runCheck(ctx context.Context, tree git.ID) error {
	worktree, err := w.link.Tree().OpenOnBranch(ctx)
	if err != nil {
		return err
	}
	result, err := w.publisher.Check(ctx, worktree, w.options.Check)
	if err != nil {
		_ = w.link.RecordVerified(ctx, workspace.Verified{}) // an earlier pass no longer holds
		return fmt.Errorf("nothing was pushed: %w", err)
	}
	w.checked = tree
	return w.link.RecordVerified(ctx, result)
}
