package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/ui"
)

// SyncIn makes the sandbox match the host, and runs postSyncIn if that brought
// changes or alwaysHook is set.
func (s *Sandbox) SyncIn(ctx context.Context, uncommitted, alwaysHook bool) (gitsync.Result, error) {
	cfg, err := s.Config()
	if err != nil {
		return gitsync.Result{}, err
	}
	syncer, err := s.liveSyncer(ctx)
	if err != nil {
		return gitsync.Result{}, err
	}
	done := s.Console.Step("Syncing in")
	result, err := syncer.In(ctx, uncommitted)
	done()
	if err := s.report(result, err); err != nil {
		return result, err
	}
	if (result.SandboxChanged || alwaysHook) && cfg.Hooks.PostSyncIn != "" {
		s.PostSyncInDue = true
		if err := s.record(); err != nil {
			return result, err
		}
	}
	return result, s.runHook(ctx, "postSyncIn", cfg.Hooks.PostSyncIn, &s.PostSyncInDue)
}

// SyncOut brings the sandbox's work to the host, from a stopped sandbox too.
func (s *Sandbox) SyncOut(ctx context.Context) (result gitsync.Result, err error) {
	done := s.Console.Step("Syncing out")
	err = s.withSyncer(ctx, func(syncer *gitsync.Syncer) (err error) {
		result, err = syncer.Out(ctx)
		return err
	})
	done()
	if len(result.Stranded) > 0 {
		s.Console.Warn("%s", strandedText(result.Stranded))
	}
	return result, s.report(result, err)
}

func strandedText(folders []string) string {
	return fmt.Sprintf("the work in %s stays in the sandbox, as sync carries no nested repository and no edit to a submodule", ui.List(folders))
}

// WritePatches exports the sandbox's work to dir, and changes nothing else.
func (s *Sandbox) WritePatches(ctx context.Context, dir string) (files []string, err error) {
	err = s.withSyncer(ctx, func(syncer *gitsync.Syncer) (err error) {
		files, err = syncer.WritePatches(ctx, dir)
		return err
	})
	return files, err
}

// Diff prints the sandbox's work since the merge base, uncommitted work included.
func (s *Sandbox) Diff(ctx context.Context, out io.Writer, flags ...string) error {
	var work gitsync.Snapshot
	err := s.withSyncer(ctx, func(syncer *gitsync.Syncer) (err error) {
		work, err = syncer.Peek(ctx)
		return err
	})
	if err != nil {
		return err
	}
	fork, err := s.ForkPoint(ctx, work.Head)
	if err != nil {
		return err
	}
	return s.Repo.Store(ctx, slices.Concat([]string{"diff", "--no-ext-diff", "--no-textconv", "--submodule=short"}, flags,
		[]string{string(fork), string(work.Work), "--"})...).Stream(out)
}

// baseTips returns the base branch as it is locally and on the remote. For the
// sandbox of the base branch itself, only the remote's counts, if there is one.
func (s *Sandbox) baseTips(ctx context.Context) ([]git.ID, error) {
	local, remote := git.BranchRef(s.Base), git.RemoteRef(s.Repo.Remote(s.Base), s.Base)
	refs, err := s.Repo.Refs(ctx, local, remote)
	if s.Base == s.Branch && refs[remote] != "" {
		delete(refs, local)
	}
	return slices.DeleteFunc([]git.ID{refs[local], refs[remote]}, func(id git.ID) bool { return id == "" }), err
}

// ForkPoint returns the commit at which head left the base branch, or the empty
// tree if the two have nothing in common.
func (s *Sandbox) ForkPoint(ctx context.Context, head git.ID) (git.ID, error) {
	bases, err := s.baseTips(ctx)
	if err != nil {
		return "", err
	}
	if len(bases) == 0 {
		return "", fmt.Errorf("the base branch %q does not exist; set `base` in sandbox.yaml, and start the sandbox again", s.Base)
	}
	if head != "" {
		if fork, err := s.Repo.MergeBase(ctx, head, bases...); fork != "" || err != nil {
			return fork, err
		}
	}
	return s.Repo.EmptyTree(), nil
}

// report says where a sync saved work, and passes its error on.
func (s *Sandbox) report(result gitsync.Result, err error) error {
	var inError gitsync.Saved
	if conflict := (*gitsync.ConflictError)(nil); errors.As(err, &conflict) {
		inError = conflict.Saved
	} else if paused := (*gitsync.PausedError)(nil); errors.As(err, &paused) {
		inError = paused.Saved
	}
	for _, saved := range result.Saved {
		if saved != inError {
			s.Console.Say("Saved %s at %s", saved.Describe(), saved.Ref)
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
		s.Console.Warn("%v", err)
		return nil
	}
	return err
}
