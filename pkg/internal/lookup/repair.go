package lookup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

// ErrEngineUnknown means that only the lost record could tell where the sandbox is.
var ErrEngineUnknown = errors.New("the engine has none of the sandbox's volumes, and may not be the one that it was made on; " +
	"choose that one, with `docker --context NAME`")

// repair replaces a missing or damaged record.
func (f *Finder) repair(ctx context.Context, guess state.Record) (state.Record, error) {
	if !guess.Repairable() {
		return guess, fmt.Errorf("sandbox %q cannot be used: %w", guess.Branch, guess.Problem)
	}
	rebuilt, err := f.Rebuild(ctx, guess)
	if err != nil {
		return rebuilt, fmt.Errorf("%w, and cannot be rebuilt: %w", guess.Problem, err)
	}
	stored, repaired, err := f.States.Repair(ctx, rebuilt)
	events := f.Events.For(guess.ID)
	switch {
	case err != nil:
		return rebuilt, err
	case repaired && stored.PostCreateDue:
		events.Warn("%v; rebuilt it, but the engine has none of the sandbox's volumes", guess.Problem)
	case repaired:
		events.Warn("%v; rebuilt it from the engine, which has the volumes of a sandbox in %s mode", guess.Problem, stored.Mode)
	}
	return stored, nil
}

// Rebuild works out from the engine, git and the saved Compose file all that sync, stop and clean need.
// The next start does the rest. It stores nothing. Beside an error it returns what it has learnt, with the Problem.
func (f *Finder) Rebuild(ctx context.Context, record state.Record) (state.Record, error) {
	record.Engine = f.Endpoints.EndpointAt(record.Engine.Host)
	if current := f.Endpoints.Current(); f.hasVolumesAt(ctx, record, current) { // the user has chosen the right one
		record.Engine = current
	}
	record.Reclaim()
	record.Base = f.guessBase(ctx)
	if err := f.findWorktree(ctx, &record); err != nil {
		return record, err
	}
	e, err := f.Connect(ctx, record)
	if err != nil {
		return record, err
	}
	containers, err := e.Containers(ctx, record.Project)
	if err != nil {
		return record, err
	}
	volumes, err := e.Volumes(ctx, record.Project)
	if err != nil {
		return record, err
	}
	identity, err := e.Identity(ctx)
	if err != nil {
		return record, err
	}
	if len(volumes) == 0 && identity != record.EngineID && gitsync.HasBegun(record.Dir()) {
		return record, fmt.Errorf("%w\n%s", ErrEngineUnknown, record.ForgetAdvice())
	}
	access, err := e.Access(ctx)
	if err != nil {
		return record, err
	}
	saved := record.SavedProjectIfWhole(ctx)
	record.Problem = nil
	record.EngineID = identity
	record.User, record.DisableSELinux = access.User, access.DisableSELinux
	record.Mode = modeOfVolumes(record, volumes, saved)
	record.SetEmpty(len(volumes) == 0) // hooks that have seeded the data must not run over it again
	f.describe(ctx, &record, saved, containers)
	// Nor must a dev container's commands, unless the workspace needs what they install.
	if len(volumes) > 0 && !strings.HasPrefix(record.Image, names.SetUpImage(record.Project)) {
		record.SetUp = &state.SetUp{}
	}
	return record, nil
}

// guessBase never fails, since a fault in sandbox.yaml must not keep the work from being saved.
func (f *Finder) guessBase(ctx context.Context) string {
	cfg, err := f.Trust.Config()
	if err != nil {
		cfg = config.Config{}
	}
	base, _ := f.Host.BaseBranch(ctx, cfg)
	return base
}

func (f *Finder) findWorktree(ctx context.Context, record *state.Record) error {
	record.SetWorktree(record.DefaultWorktree())
	worktrees, err := f.Host.Repo.Worktrees(ctx)
	if at := slices.IndexFunc(worktrees, func(w git.Worktree) bool { return w.Branch == record.Branch }); at >= 0 {
		record.SetWorktree(worktrees[at].Path)
	}
	return err
}

// modeOfVolumes tells the mode by the volume that holds the repository. saved, which
// may be nil, decides when both kinds or neither is there.
func modeOfVolumes(record state.Record, volumes []string, saved *types.Project) config.Mode {
	mounted := slices.Contains(volumes, record.RepositoryMount(config.Mount).Source)
	copied := slices.Contains(volumes, record.RepositoryMount(config.Copy).Source)
	if mounted == copied && saved != nil {
		key, _ := names.RepositoryVolume(config.Copy)
		_, copied = saved.Volumes[key]
	}
	if copied {
		return config.Copy
	}
	return config.Mount
}

// describe takes the services, the image and the ports from the best source that is left.
func (f *Finder) describe(ctx context.Context, record *state.Record, saved *types.Project, containers []engine.Container) {
	if saved != nil {
		record.Describe(saved)
		record.Ports, record.Subnets = project.SavedPorts(saved), project.SavedSubnets(saved)
	} else if generated, err := f.Preview(ctx, *record); err == nil {
		record.Describe(generated)
	}
	for _, c := range containers {
		if c.OneOff {
			continue
		}
		if !slices.Contains(record.Services, c.Service) {
			record.Services = append(record.Services, c.Service)
		}
		if c.Service == names.Workspace {
			record.Image = cmp.Or(record.Image, c.ImageID)
		}
	}
}
