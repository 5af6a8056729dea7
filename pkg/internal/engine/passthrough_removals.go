package engine

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/docker/compose/v2/pkg/api"
)

// RemovalHooks run before a Compose command removes something. An error from one ends the command.
type RemovalHooks struct {
	// BeforeContainers runs before containers are removed or made anew.
	BeforeContainers func(context.Context) error
	// BeforeVolumes runs instead when one of Volumes, which are the engine's names, is about to go.
	BeforeVolumes func(context.Context) error
	Volumes       []string
}

// announcing is Compose's backend with the hooks in front of it. Compose's own commands
// have parsed the arguments by then, so help and mistakes never get here.
type announcing struct {
	api.Compose
	hooks     RemovalHooks
	ask       func(question string, preset bool) (bool, error)
	dryRun    bool
	assumeYes bool
}

func (a *announcing) DryRunMode(ctx context.Context, dryRun bool) (context.Context, error) {
	a.dryRun = dryRun
	return a.Compose.DryRunMode(ctx, dryRun)
}

func (a *announcing) runHook(ctx context.Context, hook func(context.Context) error, applies bool) error {
	if !applies || a.dryRun {
		return nil
	}
	return hook(ctx)
}

func (a *announcing) Down(ctx context.Context, name string, options api.DownOptions) error {
	hook := a.hooks.BeforeContainers
	if options.Volumes && a.usesVolumes(options.Project) {
		hook = a.hooks.BeforeVolumes
	}
	if err := a.runHook(ctx, hook, true); err != nil {
		return err
	}
	return a.Compose.Down(ctx, name, options)
}

// usesVolumes is given only the services that the command names, or nil for all.
func (a *announcing) usesVolumes(p *types.Project) bool {
	if p == nil {
		return true
	}
	for _, volume := range p.Volumes {
		if slices.Contains(a.hooks.Volumes, volume.Name) {
			return true
		}
	}
	return false
}

// Remove takes no named volume, even with --volumes.
func (a *announcing) Remove(ctx context.Context, name string, options api.RemoveOptions) error {
	if err := a.runHook(ctx, a.hooks.BeforeContainers, true); err != nil {
		return err
	}
	return a.Compose.Remove(ctx, name, options)
}

func (a *announcing) Wait(ctx context.Context, name string, options api.WaitOptions) (int64, error) {
	// Compose would take the project down by itself, past the hooks.
	down := options.DownProjectOnContainerExit
	options.DownProjectOnContainerExit = false
	code, err := a.Compose.Wait(ctx, name, options)
	if err != nil || !down {
		return code, err
	}
	return code, a.Down(ctx, name, api.DownOptions{RemoveOrphans: true})
}

func (a *announcing) Scale(ctx context.Context, p *types.Project, options api.ScaleOptions) error {
	if err := a.runHook(ctx, a.hooks.BeforeContainers, scalesToZero(p)); err != nil {
		return err
	}
	return a.Compose.Scale(ctx, p, options)
}

func (a *announcing) Create(ctx context.Context, p *types.Project, options api.CreateOptions) error {
	if err := a.beforeCreate(ctx, p, &options); err != nil {
		return err
	}
	return a.Compose.Create(ctx, p, options)
}

func (a *announcing) Up(ctx context.Context, p *types.Project, options api.UpOptions) error {
	if err := a.beforeCreate(ctx, p, &options.Create); err != nil {
		return err
	}
	return a.Compose.Up(ctx, p, options)
}

func (a *announcing) RunOneOffContainer(ctx context.Context, p *types.Project, options api.RunOptions) (int, error) {
	if err := a.runHook(ctx, a.hooks.BeforeContainers, options.RemoveOrphans); err != nil {
		return 0, err
	}
	return a.Compose.RunOneOffContainer(ctx, p, options)
}

func (a *announcing) beforeCreate(ctx context.Context, p *types.Project, options *api.CreateOptions) error {
	// With --yes, Compose would delete a volume without calling confirm.
	a.assumeYes, options.AssumeYes = options.AssumeYes, false
	forced := options.Recreate == api.RecreateForce || options.RecreateDependencies == api.RecreateForce
	return a.runHook(ctx, a.hooks.BeforeContainers, forced || !options.Inherit || options.RemoveOrphans || scalesToZero(p))
}

func scalesToZero(p *types.Project) bool {
	for _, service := range p.Services {
		if service.GetScale() == 0 {
			return true
		}
	}
	return false
}

// confirm answers Compose's questions. Any command that creates containers asks, by its
// quoted name, whether to delete a volume whose definition has changed.
func (a *announcing) confirm(ctx context.Context, question string, preset bool) (bool, error) {
	if !a.assumeYes {
		if yes, err := a.ask(question, preset); err != nil || !yes {
			return false, err
		}
	}
	ours := slices.ContainsFunc(a.hooks.Volumes, func(name string) bool { return strings.Contains(question, strconv.Quote(name)) })
	err := a.runHook(ctx, a.hooks.BeforeVolumes, ours)
	return err == nil, err
}
