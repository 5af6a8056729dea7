package engine

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/docker/cli/cli/command"
	commands "github.com/docker/compose/v2/cmd/compose"
	"github.com/docker/compose/v2/cmd/prompt"
	"github.com/docker/compose/v2/pkg/api"
	"github.com/docker/compose/v2/pkg/compose"
	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// RunCompose runs Compose's own command line, on the user's streams.
// checkFiles gets the values of --file before Compose reads them, and can refuse them.
func (e *Engine) RunCompose(ctx context.Context, args []string, hooks RemovalHooks, checkFiles func([]string) error) error {
	e.prepareBuilder()
	return guardBuilds(ctx, func(ctx context.Context) error {
		backend := &hookedBackend{hooks: hooks, outdated: e.Outdated, ask: prompt.NewPrompt(e.cli.In(), e.cli.Out()).Confirm}
		backend.unmaskProxy, backend.buildThroughProxy = e.unmaskProxy, e.buildThroughProxy
		backend.Compose = compose.NewComposeService(uncheckedCLI{e.cli}, compose.WithPrompt(func(question string, preset bool) (bool, error) {
			return backend.confirm(ctx, question, preset)
		}))
		return runCommandLine(ctx, e.cli, backend, args, checkFiles)
	})
}

func runCommandLine(ctx context.Context, cli command.Cli, backend api.Compose, args []string, checkFiles func([]string) error) error {
	composeCommand := commands.RootCommand(cli, backend)
	// Compose's command expects to have a parent, whose hook it runs once the flags are parsed.
	root := &cobra.Command{
		Use: "docker", TraverseChildren: true, SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(*cobra.Command, []string) error {
			files, err := composeCommand.Flags().GetStringArray("file")
			if err != nil {
				return err
			}
			return checkFiles(files)
		},
	}
	root.AddCommand(composeCommand)
	root.SetArgs(append([]string{commands.PluginName}, args...))
	root.SetOut(cli.Out())
	return root.ExecuteContext(ctx)
}

// RemovalHooks run before a Compose command removes something. An error from one ends the command.
type RemovalHooks struct {
	// BeforeStopping runs first, before the containers of services stop. Nil services are all.
	BeforeStopping func(ctx context.Context, services []string) error
	// BeforeContainers runs before containers are removed or made anew.
	BeforeContainers func(context.Context) error
	// BeforeVolumes runs instead when one of Volumes, which are the engine's names, is about to go.
	BeforeVolumes func(context.Context) error
	Volumes       []string
	// Renew runs last, for --renew-anon-volumes, which by itself passes over the volumes that we have named.
	Renew func(ctx context.Context, services []string) error
}

// hookedBackend is Compose's backend with the hooks in front of it. Compose's own commands
// have parsed the arguments by then, so help and mistakes never get here.
type hookedBackend struct {
	api.Compose
	hooks     RemovalHooks
	ask       func(question string, preset bool) (bool, error)
	outdated  func(context.Context, *types.Project) ([]string, error)
	dryRun    bool
	assumeYes bool

	unmaskProxy, buildThroughProxy func(context.Context, *types.Project) error
}

// addProxy gives a saved project what our own commands give it.
func (b *hookedBackend) addProxy(ctx context.Context, p *types.Project) error {
	if b.unmaskProxy == nil {
		return nil
	}
	if err := b.unmaskProxy(ctx, p); err != nil {
		return err
	}
	return b.buildThroughProxy(ctx, p)
}

func (b *hookedBackend) Build(ctx context.Context, p *types.Project, options api.BuildOptions) error {
	if err := b.addProxy(ctx, p); err != nil {
		return err
	}
	return b.Compose.Build(ctx, p, options)
}

func (b *hookedBackend) DryRunMode(ctx context.Context, dryRun bool) (context.Context, error) {
	b.dryRun = dryRun
	return b.Compose.DryRunMode(ctx, dryRun)
}

func (b *hookedBackend) runHook(ctx context.Context, hook func(context.Context) error, applies bool) error {
	if !applies || b.dryRun {
		return nil
	}
	return hook(ctx)
}

// beforeStopping takes no services for all, as Compose does.
func (b *hookedBackend) beforeStopping(ctx context.Context, services []string) error {
	if len(services) == 0 {
		services = nil
	}
	return b.runHook(ctx, func(ctx context.Context) error { return b.hooks.BeforeStopping(ctx, services) }, b.hooks.BeforeStopping != nil)
}

func (b *hookedBackend) Stop(ctx context.Context, name string, options api.StopOptions) error {
	if err := b.beforeStopping(ctx, options.Services); err != nil {
		return err
	}
	return b.Compose.Stop(ctx, name, options)
}

func (b *hookedBackend) Kill(ctx context.Context, name string, options api.KillOptions) error {
	if err := b.beforeStopping(ctx, options.Services); err != nil {
		return err
	}
	return b.Compose.Kill(ctx, name, options)
}

func (b *hookedBackend) Restart(ctx context.Context, name string, options api.RestartOptions) error {
	if err := b.beforeStopping(ctx, options.Services); err != nil {
		return err
	}
	return b.Compose.Restart(ctx, name, options)
}

func (b *hookedBackend) Down(ctx context.Context, name string, options api.DownOptions) error {
	if err := b.beforeStopping(ctx, options.Services); err != nil {
		return err
	}
	hook := b.hooks.BeforeContainers
	if options.Volumes && b.usesVolumes(options.Project) {
		hook = b.hooks.BeforeVolumes
	}
	if err := b.runHook(ctx, hook, true); err != nil {
		return err
	}
	return b.Compose.Down(ctx, name, options)
}

// usesVolumes is given only the services that the command names, or nil for all.
func (b *hookedBackend) usesVolumes(p *types.Project) bool {
	if p == nil {
		return true
	}
	for _, volume := range p.Volumes {
		if slices.Contains(b.hooks.Volumes, volume.Name) {
			return true
		}
	}
	return false
}

// Remove takes no named volume, even with --volumes.
func (b *hookedBackend) Remove(ctx context.Context, name string, options api.RemoveOptions) error {
	if options.Stop {
		if err := b.beforeStopping(ctx, options.Services); err != nil {
			return err
		}
	}
	if err := b.runHook(ctx, b.hooks.BeforeContainers, true); err != nil {
		return err
	}
	return b.Compose.Remove(ctx, name, options)
}

func (b *hookedBackend) Wait(ctx context.Context, name string, options api.WaitOptions) (int64, error) {
	// Compose would take the project down by itself, past the hooks.
	down := options.DownProjectOnContainerExit
	options.DownProjectOnContainerExit = false
	code, err := b.Compose.Wait(ctx, name, options)
	if err != nil || !down {
		return code, err
	}
	return code, b.Down(ctx, name, api.DownOptions{RemoveOrphans: true})
}

func (b *hookedBackend) Scale(ctx context.Context, p *types.Project, options api.ScaleOptions) error {
	if err := b.addProxy(ctx, p); err != nil {
		return err
	}
	if err := b.runHook(ctx, b.hooks.BeforeContainers, scalesToZero(p)); err != nil {
		return err
	}
	return b.Compose.Scale(ctx, p, options)
}

func (b *hookedBackend) Create(ctx context.Context, p *types.Project, options api.CreateOptions) error {
	if err := b.beforeCreate(ctx, p, &options); err != nil {
		return err
	}
	return b.Compose.Create(ctx, p, options)
}

func (b *hookedBackend) Up(ctx context.Context, p *types.Project, options api.UpOptions) error {
	if err := b.beforeCreate(ctx, p, &options.Create); err != nil {
		return err
	}
	return b.Compose.Up(ctx, p, options)
}

func (b *hookedBackend) RunOneOffContainer(ctx context.Context, p *types.Project, options api.RunOptions) (int, error) {
	if err := b.addProxy(ctx, p); err != nil {
		return 0, err
	}
	if err := b.runHook(ctx, b.hooks.BeforeContainers, options.RemoveOrphans); err != nil {
		return 0, err
	}
	return b.Compose.RunOneOffContainer(ctx, p, options)
}

func (b *hookedBackend) beforeCreate(ctx context.Context, p *types.Project, options *api.CreateOptions) error {
	selectForwarders(p)
	if err := b.addProxy(ctx, p); err != nil {
		return err
	}
	// With --yes, Compose would delete a volume without calling confirm.
	b.assumeYes, options.AssumeYes = options.AssumeYes, false
	forced := options.Recreate == api.RecreateForce || options.RecreateDependencies == api.RecreateForce
	if err := b.beforeRecreating(ctx, p, forced, options.Recreate != api.RecreateNever); err != nil {
		return err
	}
	if err := b.runHook(ctx, b.hooks.BeforeContainers, forced || !options.Inherit || options.RemoveOrphans || scalesToZero(p)); err != nil {
		return err
	}
	renewed := options.Services
	if len(renewed) == 0 {
		renewed = p.ServiceNames()
	}
	return b.runHook(ctx, func(ctx context.Context) error { return b.hooks.Renew(ctx, renewed) }, !options.Inherit && b.hooks.Renew != nil)
}

// selectForwarders adds those of the services that a command names, which would otherwise stay in a removed container's network.
func selectForwarders(p *types.Project) {
	for _, leader := range p.ServiceNames() {
		name := names.Forwarder(leader)
		if forwarder := p.DisabledServices[name]; forwarder.NetworkMode == types.ServicePrefix+leader {
			p.Services[name] = forwarder
			delete(p.DisabledServices, name)
		}
	}
}

// beforeRecreating is given a project with only the services that the command names, and those that they need.
func (b *hookedBackend) beforeRecreating(ctx context.Context, p *types.Project, forced, ifOutdated bool) error {
	services := p.ServiceNames()
	if !forced {
		if !ifOutdated || b.hooks.BeforeStopping == nil {
			return nil
		}
		outdated, err := b.outdated(ctx, p)
		if err != nil {
			return err
		}
		services = slices.DeleteFunc(services, func(name string) bool { return !slices.Contains(outdated, name) })
	}
	if len(services) == 0 {
		return nil
	}
	return b.beforeStopping(ctx, services)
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
func (b *hookedBackend) confirm(ctx context.Context, question string, preset bool) (bool, error) {
	if !b.assumeYes {
		if yes, err := b.ask(question, preset); err != nil || !yes {
			return false, err
		}
	}
	ours := slices.ContainsFunc(b.hooks.Volumes, func(name string) bool { return strings.Contains(question, strconv.Quote(name)) })
	err := b.runHook(ctx, b.hooks.BeforeVolumes, ours)
	return err == nil, err
}
