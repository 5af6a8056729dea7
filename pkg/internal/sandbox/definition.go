package sandbox

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

func (s *Sandbox) loadModel(ctx context.Context, cfg config.Config) (*definition.Model, error) {
	templates, err := definition.TemplatesDir()
	if err != nil {
		return nil, err
	}
	return definition.Load(ctx, definition.Source{Root: s.Repo.Root, Config: cfg, Templates: templates, Snapshot: s.snapshot()}, definition.Identity{
		ID: s.ID, Name: s.Project, Branch: s.Branch, Worktree: s.Worktree(), Allocated: s.Ports,
		NREPLPort: cmp.Or(s.NREPLPort, names.Port{NREPL: true}.Choice(s.Branch, 0)),
	})
}

// placement describes the sandbox as it stands. It creates nothing.
func (s *Sandbox) placement(ctx context.Context, model *definition.Model) (project.Placement, error) {
	ports := model.WantedPorts()
	for i, port := range ports {
		if n := slices.IndexFunc(s.Ports, port.Same); n >= 0 {
			ports[i].Published = s.Ports[n].Published
		}
	}
	subnets, err := chooseSubnets(s.ID, model.Networks(), s.Subnets, subnetRanges(model.Config), nil)
	if err != nil {
		return project.Placement{}, err
	}
	ignored := func(path string) bool {
		// A pattern for folders does not match one that is not there yet, unless it is written as one.
		return s.Repo.Git(ctx, "check-ignore", "--", path, path+"/").Run() == nil
	}
	environment, err := model.ResolveEnvironment()
	if err != nil {
		return project.Placement{}, err
	}
	cache, err := store.CacheDir()
	return project.Placement{
		Environment: environment,
		Mode:        s.Mode, User: s.User, DisableSELinux: s.NoLabels, Ports: ports, Subnets: subnets, Subpaths: true,
		MissingPaths: model.MissingPaths(ignored), ImageVolumes: s.ImageVolumes, GitImage: s.GitImage,
		GitLink: filepath.Join(s.Dir(), "gitlink"), ObjectDirs: s.Repo.ObjectDirs(),
		// The sandbox writes to the decoy, so it stays out of the repository.
		PortDecoy: filepath.Join(cache, "decoys", s.ID),
	}, err
}

// Preview returns the project that start would run for branch. It needs no
// engine, branch or worktree; ports that are not allocated yet are provisional.
func (m *Manager) Preview(ctx context.Context, branch string) (*types.Project, error) {
	if err := m.Repo.CheckBranchName(ctx, branch); err != nil {
		return nil, err
	}
	s, found, err := m.find(ctx, branch)
	if err != nil {
		return nil, err
	} else if s.Problem != nil {
		return nil, errors.New(s.ProblemText())
	}
	if !found {
		cfg, err := s.Config()
		if err != nil {
			return nil, err
		}
		if _, err := s.locateWorktree(ctx, true); err != nil {
			s.setWorktree(m.Repo.Root, s.defaultWorktree())
		}
		if s.Mode, _, err = s.chooseMode("", cfg); err != nil {
			return nil, err
		}
		s.User = engine.HostPlatform().Access().User
	}
	return s.preview(ctx)
}

func (s *Sandbox) preview(ctx context.Context) (*types.Project, error) {
	cfg, err := s.Config()
	if err != nil {
		return nil, err
	}
	if err := s.chooseStack(ctx, &cfg, false); err != nil {
		return nil, err
	}
	model, err := s.loadModel(ctx, cfg)
	if err != nil {
		return nil, err
	}
	placement, err := s.placement(ctx, model)
	if err != nil {
		return nil, err
	}
	return project.Generate(model, placement)
}

func (s *Sandbox) composeFile() string { return composeFile(s.Repo.CommonDir, s.ID) }

// writeProject saves the Compose file that the containers' labels point at, and
// the files that they mount. It returns a digest of what the engine will be given.
func (s *Sandbox) writeProject(generated *types.Project, placement project.Placement) (string, error) {
	content, err := project.Render(generated, "yaml")
	if err != nil {
		return "", err
	}
	file := s.composeFile()
	generated.ComposeFiles, generated.WorkingDir = []string{file}, s.Dir()
	if err := store.WriteFile(file, content, 0o600); err != nil {
		return "", err
	}
	if s.Mode == config.Mount {
		if err := store.WriteFile(placement.GitLink, []byte("gitdir: "+names.PrivateGitDir+"\n"), 0o644); err != nil {
			return "", err
		}
		if _, err := os.Stat(placement.PortDecoy); err != nil && s.NREPLPort != 0 {
			if err := store.WriteFile(placement.PortDecoy, nil, 0o666); err != nil {
				return "", err
			}
		}
	}
	// Values from the host and from env files are not in the file, but changing them changes the project.
	resolved, err := generated.WithServicesEnvironmentResolved(true)
	if err != nil {
		return "", err
	}
	content, err = project.Render(resolved, "yaml")
	return names.Digest(string(content)), err
}

func (l *launch) generate(ctx context.Context) (err error) {
	if l.placed, err = l.placement(ctx, l.model); err != nil {
		return err
	}
	l.placed.Subpaths, l.placed.NoStartInterval = l.engine.HasSubpaths(), !l.engine.HasStartInterval()
	if l.config.Limits.CPUs != 0 {
		if l.placed.Cores, err = l.engine.Cores(ctx); err != nil {
			return err
		}
	}
	l.generated, err = project.Generate(l.model, l.placed)
	return err
}
