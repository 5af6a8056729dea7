package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// SyncIn makes the sandbox match the host, and runs postSyncIn.
func (s *Sandbox) SyncIn(ctx context.Context, uncommitted bool) (gitsync.Result, error) {
	result, err := s.syncLive(ctx, func(syncer *gitsync.Syncer) (gitsync.Result, error) { return syncer.In(ctx, uncommitted) })
	if err != nil {
		return result, err
	}
	return result, s.PostSyncIn(ctx, true)
}

// Meet readies the sandbox for an agent: both sides get each other's work,
// uncommitted work included, and none is discarded.
func (s *Sandbox) Meet(ctx context.Context) (gitsync.Result, error) {
	return s.syncLive(ctx, func(syncer *gitsync.Syncer) (gitsync.Result, error) { return syncer.SyncBothWays(ctx) })
}

func (s *Sandbox) syncLive(ctx context.Context, sync func(*gitsync.Syncer) (gitsync.Result, error)) (gitsync.Result, error) {
	syncer, err := s.liveSyncer(ctx)
	if err != nil {
		return gitsync.Result{}, err
	}
	defer s.Events.Step("Syncing in")()
	var result gitsync.Result
	err = s.guardDefinition(ctx, func() (err error) {
		result, err = sync(syncer)
		return err
	})
	s.adoptBranch(result)
	return result, s.report(ctx, result, err)
}

// adoptBranch takes up a rename that a sync has followed, and recorded.
func (s *Sandbox) adoptBranch(result gitsync.Result) {
	if result.Branch != "" && result.Branch != s.Branch {
		s.rename(result.Branch)
	}
}

// Peek returns all the work in the sandbox, and changes nothing.
func (s *Sandbox) Peek(ctx context.Context) (work gitsync.Snapshot, err error) {
	defer s.Events.SlowStep("Reading the sandbox's work")()
	err = s.withSyncer(ctx, func(syncer *gitsync.Syncer) (err error) {
		work, err = syncer.SandboxSnapshot(ctx)
		return err
	})
	return work, err
}

// SyncOut brings the sandbox's work to the host, from a stopped sandbox too.
func (s *Sandbox) SyncOut(ctx context.Context) (result gitsync.Result, err error) {
	done := s.Events.Step("Syncing out")
	err = s.withSyncer(ctx, func(syncer *gitsync.Syncer) error {
		return s.guardDefinition(ctx, func() (err error) {
			result, err = syncer.Out(ctx)
			return err
		})
	})
	done()
	if len(result.Stranded) > 0 {
		s.Events.Warn("%s", strandedText(result.Stranded))
	}
	s.adoptBranch(result)
	return result, s.report(ctx, result, err)
}

func strandedText(folders []string) string {
	return fmt.Sprintf("the work in %s stays in the sandbox, as sync carries no nested repository and no edit to a submodule", text.List(folders))
}

// WritePatches exports the sandbox's work to dir, and changes nothing else.
func (s *Sandbox) WritePatches(ctx context.Context, dir string) (files []string, err error) {
	defer s.Events.SlowStep("Reading the sandbox's work")()
	err = s.withSyncer(ctx, func(syncer *gitsync.Syncer) (err error) {
		files, err = syncer.WritePatches(ctx, dir)
		return err
	})
	return files, err
}

// report says where a sync saved work and what it found amiss, and passes its error on.
func (s *Sandbox) report(ctx context.Context, result gitsync.Result, err error) error {
	for _, warning := range result.Warnings {
		s.Events.Warn("%s", warning)
	}
	if result.Recreated {
		err = cmp.Or(err, s.reportLostRepository(ctx))
	}
	var inError gitsync.Saved
	if conflict, ok := errors.AsType[*gitsync.ConflictError](err); ok {
		inError = conflict.Saved
	} else if paused, ok := errors.AsType[*gitsync.PausedError](err); ok {
		inError = paused.Saved
	}
	for _, saved := range result.Saved {
		if saved != inError {
			s.Events.Say("Saved %s at %s", saved.Describe(), saved.Ref)
		}
	}
	return err
}

// IsSyncStop reports whether err is a sync that could only save the work.
func IsSyncStop(err error) bool {
	var conflict *gitsync.ConflictError
	var paused *gitsync.PausedError
	return errors.As(err, &conflict) || errors.As(err, &paused)
}

// tolerate turns a stopped sync into a warning, for the commands that the user
// needs in order to resolve it.
func (s *Sandbox) tolerate(err error) error {
	if IsSyncStop(err) {
		s.Events.Warn("%v", err)
		return nil
	}
	return err
}
