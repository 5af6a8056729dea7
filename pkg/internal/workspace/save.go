package workspace

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/services"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// Save makes sure that the host has the sandbox's work, as far as sync can carry it.
// In mount mode its commits reach the branch if they can; all else goes under refs/sandbox/.
func (l *Link) Save(ctx context.Context) error {
	_, err := l.save(ctx)
	return err
}

// SaveAll is Save for a sandbox that is about to be removed: work that sync cannot carry is an error.
func (l *Link) SaveAll(ctx context.Context) error {
	stranded, err := l.save(ctx)
	if err == nil && len(stranded) > 0 {
		return fmt.Errorf("%s; copy it out with `docker cp`", strandedText(stranded))
	}
	return err
}

func (l *Link) save(ctx context.Context) (stranded []string, err error) {
	sandbox := l.Record()
	defer l.events.Step("Saving the work of %s", sandbox.Branch)()
	err = l.withSyncer(ctx, func(syncer *gitsync.Syncer) error {
		var outErr error
		if sandbox.Mode == config.Mount && syncer.Worktree != nil {
			result, err := syncer.Out(ctx)
			outErr = l.report(ctx, result, err)
			if errors.Is(outErr, store.ErrStillLocked) {
				return outErr
			}
		}
		// Whatever keeps the commits from the branch, such as the user's own git, they can still be saved.
		result, err := syncer.Save(ctx)
		if err == nil && outErr != nil {
			l.events.Warn("%v", outErr)
		}
		stranded = result.Stranded
		return l.report(ctx, result, err)
	})
	if errors.Is(err, ErrNoData) {
		return nil, nil
	}
	return stranded, err
}

// SaveOtherWorktrees is for just before the workspace stops, since a helper cannot reach
// the files in its container. It must not keep a sandbox whose git hangs from stopping.
func (l *Link) SaveOtherWorktrees(ctx context.Context, containers []engine.Container) {
	if _, running := services.FindRunning(containers, names.Workspace); !running || !gitsync.HasBegun(l.syncDir) {
		return
	}
	limited, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	defer l.Close()
	err := l.withSyncer(limited, func(syncer *gitsync.Syncer) error {
		result, err := syncer.SaveOtherWorktrees(limited)
		return l.report(ctx, result, err)
	})
	if err != nil && ctx.Err() == nil {
		l.events.Warn("if the sandbox has other git worktrees, their uncommitted files may not be saved: %v", err)
	}
}

// SaveOtherModesRepository reads the volume that a sandbox has left from before
// its record was lost, if it came back in the other mode.
func (l *Link) SaveOtherModesRepository(ctx context.Context) error {
	e, err := l.connect(ctx)
	if err != nil {
		return err
	}
	record := l.Record()
	if record.Mode == config.Mount {
		record.Mode = config.Copy
	} else {
		record.Mode = config.Mount
	}
	volumes, err := e.Volumes(ctx, record.Project)
	if err != nil || !slices.Contains(volumes, record.RepositoryMount(record.Mode).Source) {
		return err
	}
	other := l.linker.OpenHandle(state.Unstored(record))
	other.syncDir = filepath.Join(record.Dir(), "other-mode")
	err = other.withSyncer(ctx, func(syncer *gitsync.Syncer) error {
		result, err := syncer.Save(ctx)
		if err == nil && len(result.Stranded) > 0 {
			err = errors.New(strandedText(result.Stranded))
		}
		return other.report(ctx, result, err)
	})
	if errors.Is(err, ErrNoData) {
		return nil
	}
	return err
}
