package start

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/alloc"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/trust"
)

// Generator turns a repository's definition into one sandbox's Compose project. It needs no engine.
type Generator struct {
	Repo  *git.Repo
	Trust *trust.Ledger
}

// Preview returns the project that a sandbox would run now. It asks nothing.
func (g *Generator) Preview(ctx context.Context, record state.Record) (*types.Project, error) {
	cfg, err := g.config(ctx, record, false)
	if err != nil {
		return nil, err
	}
	model, err := g.load(ctx, record, cfg)
	if err != nil {
		return nil, err
	}
	placement, err := g.placement(ctx, record, model)
	if err != nil {
		return nil, err
	}
	return project.Generate(model, placement)
}

// config returns the sandbox's configuration, with its Compose files settled.
func (g *Generator) config(ctx context.Context, record state.Record, mayAsk bool) (config.Config, error) {
	cfg, err := g.Trust.ConfigOf(record)
	if err != nil {
		return cfg, err
	}
	return g.Trust.ChooseStack(ctx, record, cfg, mayAsk)
}

func (g *Generator) load(ctx context.Context, record state.Record, cfg config.Config) (*definition.Model, error) {
	templates, err := definition.TemplatesDir()
	if err != nil {
		return nil, err
	}
	source := definition.Source{Root: g.Repo.Root, Config: cfg, Templates: templates, Snapshot: record.ApprovedDefinition()}
	return definition.Load(ctx, source, definition.Identity{
		ID: record.ID, Name: record.Project, Branch: record.Branch, Worktree: record.Worktree(), Allocated: record.Ports,
		NREPLPort: cmp.Or(record.NREPLPort, names.Port{NREPL: true}.Choice(record.Branch, 0)),
	})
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
	isIgnored := func(path string) bool {
		// A pattern for folders does not match one that is not there yet, unless it is written as one.
		return g.Repo.Git(ctx, "check-ignore", "--", path, path+"/").Run() == nil
	}
	return project.Placement{
		Mode:           record.Mode,
		User:           record.User,
		DisableSELinux: record.DisableSELinux,
		Ports:          ports,
		Subnets:        subnets,
		Subpaths:       true,
		Environment:    environment,
		MissingPaths:   model.MissingPaths(isIgnored),
		ImageVolumes:   record.ImageVolumes,
		GitImage:       record.GitImage,
		GitLink:        filepath.Join(record.Dir(), "gitlink"),
		ObjectDirs:     g.Repo.ObjectDirs(),
		PortDecoy:      decoy,
	}, nil
}

func subnetRequest(record state.Record, model *definition.Model) alloc.SubnetRequest {
	return alloc.SubnetRequest{ID: record.ID, Networks: model.Networks(), Previous: record.Subnets, Ranges: alloc.Ranges(model.Config)}
}

// generated is a project, with the placement that it was generated for.
type generated struct {
	project   *types.Project
	placement project.Placement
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
	p, err := project.Generate(model, placement)
	return generated{project: p, placement: placement}, err
}

// write saves the Compose file that the containers' labels point at, and the files
// that they mount. It returns the project's digest.
func (g generated) write(record state.Record) (digest string, err error) {
	content, err := project.Render(g.project, "yaml")
	if err != nil {
		return "", err
	}
	g.project.ComposeFiles, g.project.WorkingDir = []string{record.ComposeFile()}, record.Dir()
	if err := store.WriteFile(record.ComposeFile(), content, 0o600); err != nil {
		return "", err
	}
	if record.Mode == config.Mount {
		if err := store.WriteFile(g.placement.GitLink, []byte("gitdir: "+names.PrivateGitDir+"\n"), 0o644); err != nil {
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
