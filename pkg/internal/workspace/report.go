package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// IsSyncStop reports whether err is a sync that could only save the work.
func IsSyncStop(err error) bool {
	var conflict *gitsync.ConflictError
	var paused *gitsync.PausedError
	return errors.As(err, &conflict) || errors.As(err, &paused)
}

// PausedBySandbox returns the pause in err if an agent can end it, as by finishing a rebase. Otherwise it returns nil.
func PausedBySandbox(err error) *gitsync.PausedError {
	if paused, ok := errors.AsType[*gitsync.PausedError](err); ok && paused.OnlyInSandbox {
		return paused
	}
	return nil
}

func strandedText(folders []string) string {
	return fmt.Sprintf("the work in %s stays in the sandbox, as sync carries no nested repository and no change to a submodule", text.List(folders))
}

func (l *Link) report(ctx context.Context, result gitsync.Result, err error) error {
	return l.Report(ctx, l.events, result, err)
}

// Report says where a sync saved work and what it found amiss, and passes the sync's error on.
func (l *Link) Report(ctx context.Context, events event.Reporter, result gitsync.Result, err error) error {
	for _, warning := range result.Warnings {
		events.Warning(warning)
	}
	if result.Recreated {
		err = cmp.Or(err, l.reportLostRepository(ctx, events))
	}
	var namedInError gitsync.Saved
	if conflict, ok := errors.AsType[*gitsync.ConflictError](err); ok {
		namedInError = conflict.Saved
	} else if paused, ok := errors.AsType[*gitsync.PausedError](err); ok {
		namedInError = paused.Saved
	}
	for _, saved := range result.Saved {
		if saved != namedInError {
			events.Say("Saved %s at %s", saved.Describe(), saved.Ref)
		}
	}
	return err
}

// reportLostRepository is for after sync has had to make the private repository anew.
func (l *Link) reportLostRepository(ctx context.Context, events event.Reporter) error {
	events.Warn("the sandbox's own repository was gone, with any work that had not been synced or saved; it is made anew from the host's branch")
	saved, err := l.savedOffBranch(ctx)
	if err != nil {
		return err
	}
	const shown = 5
	sandbox := l.Record()
	for _, work := range saved[max(len(saved)-shown, 0):] {
		events.Say("Saved %s, and not on the branch: %s, at %s", text.Ago(work.Time), work.Describe(), work.Ref)
	}
	if len(saved) > shown {
		events.Say("`docker sandbox inspect %s` lists %d more.", text.Quote(sandbox.Branch), len(saved)-shown)
	}
	for _, work := range slices.Backward(saved) {
		if work.Label == "sandbox" {
			commands := gitsync.RestoreCommands(work, events.Path(sandbox.Worktree()), sandbox.Branch, sandbox.Mode == config.Mount)
			events.Say("To bring the latest back:\n%s", commands)
			break
		}
	}
	return l.sandbox.Update(ctx, func(record *state.Record) { record.SetEmpty(true) })
}

func (l *Link) savedOffBranch(ctx context.Context) (off []gitsync.Saved, err error) {
	tree := l.Tree()
	all, err := tree.Archive().List(ctx)
	if err != nil {
		return nil, err
	}
	tip, err := tree.Tip(ctx)
	if err != nil {
		return nil, err
	}
	for _, saved := range all {
		if onBranch, _ := l.linker.Host.Repo.IsAncestor(ctx, saved.Commit, tip); !onBranch {
			off = append(off, saved)
		}
	}
	return off, nil
}
