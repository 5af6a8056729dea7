package start

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/datacopy"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// noticeLostVolumes runs before the engine would silently make empty ones in their place.
func (a *attempt) noticeLostVolumes(ctx context.Context) error {
	record := a.sandbox.Record()
	made := record.MadeVolumes
	keptNoList := made == nil // as in the first release
	if keptNoList && (a.plan.isNew || !gitsync.HasBegun(record.Dir())) {
		return nil
	}
	present, err := a.plan.engine.Containers.Volumes(ctx, record.Project)
	if err != nil {
		return err
	}
	var wanted []string
	for _, volume := range a.generated.project.Volumes {
		if !volume.External && volume.Name != record.Project+"_"+names.InlineVolume { // each start fills that
			wanted = append(wanted, volume.Name)
		}
	}
	if keptNoList && len(present) == 0 {
		made = wanted
	} else if keptNoList {
		made = []string{record.RepositoryMount(record.Mode).Source}
	}
	lost := lostVolumes(wanted, made, present)
	if len(lost) == 0 {
		return nil
	}
	for i := range lost {
		lost[i] = strings.TrimPrefix(lost[i], record.Project+"_")
	}
	a.events.Warn("the data of sandbox %q is gone from the engine, in %s; it starts empty there, and its hooks run again",
		record.Branch, text.List(lost))
	return a.sandbox.Update(ctx, func(record *state.Record) {
		record.PostSyncInDue, record.PostCreateDue, record.SetUp, record.Installed = true, true, nil, nil
	})
}

// copyData carries out --data-from or --from-checkpoint, between the creation of the containers and their first start.
func (a *attempt) copyData(ctx context.Context) error {
	if !a.sandbox.Record().DataDue {
		return nil
	}
	if a.sandbox.Record().Origin != nil {
		return a.starter.Checkpoints.FillData(ctx, a.link)
	}
	source, seeded, err := a.dataSource(ctx)
	if err != nil {
		return fmt.Errorf("--data-from: %w", err)
	}
	// The bound folders that the new worktree lacks, such as an ignored ./data, are recorded, as they exist after a kill.
	err = a.sandbox.Update(ctx, func(record *state.Record) {
		for folder, fallback := range a.generated.placement.MissingPaths {
			if fallback == definition.UseEmptyFolder && !slices.Contains(record.DataFolders, folder) {
				record.DataFolders = append(record.DataFolders, folder)
			}
		}
	})
	if err != nil {
		return err
	}
	record := a.sandbox.Record()
	target := datacopy.Target{Project: a.generated.project, Worktree: record.Worktree(), Image: record.Image, DisableSELinux: record.DisableSELinux}
	if target.Folders, err = a.copyableFolders(ctx, source); err != nil {
		return fmt.Errorf("--data-from: %w", err)
	}
	copied, err := datacopy.Copy(ctx, a.plan.engine.Data, a.events, source, target)
	if err != nil {
		return err
	}
	return a.sandbox.Update(ctx, func(record *state.Record) {
		if copied {
			record.PostCreateDue = !seeded
		}
		record.DataDue, record.DataFolders = false, nil
	})
}

// copyableFolders returns the record's DataFolders, if the engine can read them.
func (a *attempt) copyableFolders(ctx context.Context, source datacopy.Source) ([]string, error) {
	record := a.sandbox.Record()
	if len(record.DataFolders) == 0 || record.Mode == config.Mount {
		return record.DataFolders, nil
	}
	sees, awaitRemoval, err := a.plan.engine.Facts.Sees(ctx, record.Project, source.Checkout)
	awaitRemoval()
	if err != nil || sees {
		return record.DataFolders, err
	}
	a.events.Warn("the engine does not see the host's files, so --data-from leaves out %s", text.List(record.DataFolders))
	return nil, nil
}

// dataSource also reports whether the data is seeded already, so that postCreate need not run.
func (a *attempt) dataSource(ctx context.Context) (_ datacopy.Source, seeded bool, _ error) {
	from := a.sandbox.Record().DataFrom
	if from != OwnStack {
		other, err := a.starter.Finder.Open(ctx, from)
		volume := func(key string) string { return other.Project + "_" + key }
		return datacopy.Source{Name: from, Project: other.Project, Checkout: other.Worktree(), Volume: volume}, !other.PostCreateDue, err
	}
	stack, err := a.plan.model.OwnStack(ctx)
	if err != nil {
		return datacopy.Source{}, false, err
	}
	if stack == nil {
		return datacopy.Source{}, false, errors.New("the repository has no Compose stack of its own; name a sandbox")
	}
	volume := func(key string) string { return stack.Volumes[key].Name }
	return datacopy.Source{Name: from, Project: stack.Name, Checkout: a.starter.Host.Repo.Root, Volume: volume}, true, nil
}
