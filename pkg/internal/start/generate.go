package start

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/alloc"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/company"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/toolchain"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/trust"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/worktree"
)

// Generator turns a repository's definition into one sandbox's Compose project. It needs no engine.
type Generator struct {
	Repo  *git.Repo
	Trust *trust.Ledger
}

// Preview returns the project that a sandbox would run now. It asks nothing.
func (g *Generator) Preview(ctx context.Context, record state.Record) (*types.Project, error) {
	generated, _, err := g.preview(ctx, record)
	return generated, err
}

func (g *Generator) preview(ctx context.Context, record state.Record) (generated *types.Project, leftOut []string, err error) {
	_, model, err := g.define(ctx, &record, Request{Yes: true})
	if err != nil {
		return nil, nil, err
	}
	if model.Config.Network.Hostnames.IsOn() && record.Ports == nil && !record.IsOfFirstRelease() {
		model.Choices.Hostname = alloc.Hostname(g.Repo.Root, record, nil)
	}
	placement, err := g.placement(ctx, record, model)
	if err != nil {
		return nil, nil, err
	}
	made, err := generateFor(model, placement)
	return made.project, model.Notices, err
}

// define loads a sandbox's definition, and makes in record the choices that it has yet to make.
// It also returns the configuration, with its Compose files settled.
func (g *Generator) define(ctx context.Context, record *state.Record, request Request) (config.Config, *definition.Model, error) {
	cfg, err := g.Trust.ConfigOf(*record)
	if err != nil {
		return cfg, nil, err
	}
	choosing := trust.ChoiceRequest{MayAsk: !request.Yes, Anew: request.BranchDefinition}
	if record.HasYetToChoose() {
		choosing.WorkDir = g.workDir(ctx)
	}
	choices, cfg, err := g.Trust.Choose(ctx, *record, cfg, choosing)
	if err != nil {
		return cfg, nil, err
	}
	loadWith := func(choices definition.Choices) (*definition.Model, error) {
		if !record.IsOfFirstRelease() {
			record.Choices = &choices
		}
		return g.load(ctx, *record, cfg, request.Share)
	}
	model, err := loadWith(choices)
	if problem, ok := errors.AsType[*definition.NoServiceError](err); ok {
		if choices, err = g.Trust.ChooseProfile(ctx, choices, problem, !request.Yes); err == nil {
			model, err = loadWith(choices)
		}
	}
	return cfg, model, err
}

// workDir returns the folder of the repository that the user is in, whichever worktree that is of.
func (g *Generator) workDir(ctx context.Context) string {
	dir, err := filepath.EvalSymlinks(g.Trust.Events.WorkDir)
	if err != nil {
		return ""
	}
	checkout, err := g.Repo.Containing(ctx, dir)
	if err != nil {
		return ""
	}
	if folder, inside := fspath.Below(checkout.Root, dir); inside {
		return folder
	}
	return ""
}

// load takes the services of --share.
func (g *Generator) load(ctx context.Context, record state.Record, cfg config.Config, share []string) (*definition.Model, error) {
	templates, err := definition.TemplatesDir()
	if err != nil {
		return nil, err
	}
	source := definition.Source{
		Root: g.Repo.Root, Config: cfg, Templates: templates, Snapshot: record.ApprovedDefinition(),
		Choices: record.Chosen(), FirstRelease: record.IsOfFirstRelease(), MayReachHost: g.Trust.Shared(share),
	}
	if source.Needs, err = g.needs(ctx, record, source); err != nil {
		return nil, err
	}
	return definition.Load(ctx, source, definition.Identity{
		ID: record.ID, Name: record.Project, Branch: record.Branch, Worktree: record.Worktree(), Allocated: record.Ports,
		NREPLPort: cmp.Or(record.NREPLPort, names.Port{NREPL: true}.Choice(record.Branch, 0)),
	})
}

// needs reads the branch's versions and modules, or the main checkout's until there is a worktree.
// Nothing but numbers and the names of folders is taken from them, so they need no approval.
func (g *Generator) needs(ctx context.Context, record state.Record, source definition.Source) (toolchain.Needs, error) {
	if source.FirstRelease {
		return toolchain.Needs{}, nil
	}
	checkout, err := g.Repo.At(ctx, record.Worktree())
	if err != nil || !checkout.CheckedOut() {
		checkout = g.Repo
	}
	code, err := os.OpenRoot(checkout.Root)
	if err != nil {
		return toolchain.Needs{}, err
	}
	defer code.Close()
	var tracked []string
	template := source.TemplateName()
	if template != toolchain.Minimal {
		tracked, err = checkout.Git(ctx, "ls-files", "-z").Records()
	}
	return toolchain.Inspect(template, code.FS(), source.Choices.Folder, tracked), err
}

// placement describes the sandbox as it stands. It creates nothing.
func (g *Generator) placement(ctx context.Context, record state.Record, model *definition.Model) (project.Placement, error) {
	ports := model.WantedPorts()
	for i, port := range ports {
		if at := slices.IndexFunc(record.Ports, port.Same); at >= 0 {
			ports[i].Published = record.Ports[at].Published
		}
	}
	subnets, err := alloc.Subnets(subnetRequest(record, model))
	if err != nil {
		return project.Placement{}, err
	}
	decoy, err := record.PortDecoy()
	if err != nil {
		return project.Placement{}, err
	}
	environment, err := model.ResolveEnvironment()
	if err != nil {
		return project.Placement{}, err
	}
	certificates, err := company.LoadCertificates(model.Config)
	if err != nil {
		return project.Placement{}, err
	}
	isIgnored := func(path string) bool {
		// A pattern for folders does not match one that is not there yet, unless it is written as one.
		return g.Repo.Git(ctx, "check-ignore", "--", path, path+"/").Run() == nil
	}
	placement := project.Placement{
		Mode:           record.Mode,
		User:           record.User,
		DisableSELinux: record.DisableSELinux,
		Ports:          ports,
		Subnets:        subnets,
		Subpaths:       true,
		Environment:    environment,
		MissingPaths:   model.MissingPaths(isIgnored),
		ImageVolumes:   record.ImageVolumes,
		Certificates:   certificates,
		GitImage:       record.GitImage,
		GitLink:        record.GitCover(),
		ObjectDirs:     g.Repo.ObjectDirs(),
		PortDecoy:      decoy,
		ImageEnv:       record.ImageEnv,
		ShellEnv:       record.ShellEnv,
	}
	if setUp := record.SetUp; setUp != nil && setUp.Image != "" && setUp.Base == record.GitImage {
		placement.GitImage = setUp.Image
	}
	if !record.IsOfFirstRelease() {
		placement.Included = worktree.ReadSettings(os.DirFS(g.Repo.Root), record.Included)
		if placement.ModuleLinks, err = g.moduleLinks(ctx, record); err != nil {
			return project.Placement{}, err
		}
	}
	placement.Addresses = project.NewBook(model, placement)
	return placement, nil
}

func subnetRequest(record state.Record, model *definition.Model) alloc.SubnetRequest {
	return alloc.SubnetRequest{ID: record.ID, Networks: model.Networks(), Previous: record.Subnets, Ranges: alloc.Ranges(model.Config)}
}

// generated is a project, with the placement that it was generated for.
type generated struct {
	project   *types.Project
	placement project.Placement
	// firstLayers are the images that its builds start from, in the order in which they can be built.
	firstLayers []engine.Layer
}

func generateFor(model *definition.Model, placement project.Placement) (generated, error) {
	p, err := project.Generate(model, placement)
	if err != nil {
		return generated{}, err
	}
	layers := project.Layers{Templates: model.Templates, Certificates: placement.Certificates}
	return generated{project: p, placement: placement, firstLayers: layers.PutUnder(p)}, nil
}

// generate returns the project, fitted to what the engine can do.
func (g *Generator) generate(ctx context.Context, facts Facts, record state.Record, model *definition.Model) (generated, error) {
	placement, err := g.placement(ctx, record, model)
	if err != nil {
		return generated{}, err
	}
	placement.Subpaths = facts.HasSubpaths()
	placement.NoStartInterval = !facts.HasStartInterval()
	if model.Config.Limits.CPUs != 0 {
		if placement.Cores, err = facts.Cores(ctx); err != nil {
			return generated{}, err
		}
	}
	if placement.Proxy, err = facts.Proxy(ctx); err != nil {
		return generated{}, err
	}
	return generateFor(model, placement)
}

// writeProject saves the Compose file that the containers' labels point at, and the one for the user's own Compose.
func writeProject(p *types.Project, record state.Record) error {
	p.ComposeFiles, p.WorkingDir = []string{record.ComposeFile()}, record.Dir()
	for file, saved := range map[string]*types.Project{record.ComposeFile(): p, record.HostComposeFile(): project.ForPlainCompose(p)} {
		content, err := project.Render(saved, "yaml")
		if err != nil {
			return err
		}
		if err := store.WriteFile(file, content, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// write saves the project, and the files that its containers mount. It returns the project's digest.
func (g generated) write(record state.Record) (digest string, err error) {
	if err := writeProject(g.project, record); err != nil {
		return "", err
	}
	if record.Mode == config.Mount {
		if err := store.WriteFile(g.placement.GitLink, []byte(names.GitCoverLine+"\n"), 0o644); err != nil {
			return "", err
		}
		if err := writeModuleLinks(g.placement.ModuleLinks); err != nil {
			return "", err
		}
		if _, err := os.Stat(g.placement.PortDecoy); err != nil && record.NREPLPort != 0 {
			if err := store.WriteFile(g.placement.PortDecoy, nil, 0o666); err != nil {
				return "", err
			}
		}
	}
	return ProjectDigest(g.project)
}

// ProjectDigest returns a digest of what the engine will be given. Values from the host and from
// env files are not in the saved Compose file, but changing them changes the project.
func ProjectDigest(p *types.Project) (string, error) {
	resolved, err := p.WithServicesEnvironmentResolved(true)
	if err != nil {
		return "", err
	}
	content, err := project.Render(resolved, "yaml")
	return names.Digest(string(content)), err
}
