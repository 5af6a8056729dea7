package sandbox

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// Templates returns the folder of the built-in templates.
func Templates() (string, error) {
	cache, err := store.CacheDir()
	if err != nil {
		return "", err
	}
	return project.Unpack(cache)
}

func (s *Sandbox) loadModel(ctx context.Context, cfg config.Config) (*project.Model, error) {
	templates, err := Templates()
	if err != nil {
		return nil, err
	}
	return project.Load(ctx, project.Definition{Root: s.Repo.Root, Config: cfg, Templates: templates}, project.Identity{
		ID: s.ID, Name: s.Project, Branch: s.Branch, Worktree: s.Worktree(),
		NREPLPort: cmp.Or(s.NREPLPort, project.Port{NREPL: true}.Choice(s.Branch, 0)),
	})
}

// placement describes the sandbox as it stands. It creates nothing.
func (s *Sandbox) placement(model *project.Model) (project.Placement, error) {
	ports := model.WantedPorts()
	for i, port := range ports {
		if n := slices.IndexFunc(s.Ports, port.Same); n >= 0 {
			ports[i].Published = s.Ports[n].Published
		}
	}
	cache, err := store.CacheDir()
	return project.Placement{
		Mode: s.Mode, User: s.User, Ports: ports, Subpaths: true,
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
	cfg, err := m.Config()
	if err != nil {
		return nil, err
	}
	s, found, err := m.find(branch)
	if err != nil {
		return nil, err
	}
	if !found {
		if _, err := s.locateWorktree(ctx, true); err != nil {
			s.setWorktree(m.Repo.Root, s.defaultWorktree())
		}
		if s.Mode, _, err = s.chooseMode("", cfg); err != nil {
			return nil, err
		}
		s.User = HostUser()
	}
	model, err := s.loadModel(ctx, cfg)
	if err != nil {
		return nil, err
	}
	placement, err := s.placement(model)
	if err != nil {
		return nil, err
	}
	return project.Generate(model, placement)
}

// writeProject saves the Compose file that the containers' labels point at, and
// the files that they mount. It returns a digest of what the engine will be given.
func (s *Sandbox) writeProject(generated *types.Project, placement project.Placement) (string, error) {
	content, err := project.Render(generated, "yaml")
	if err != nil {
		return "", err
	}
	file := filepath.Join(s.Dir(), "compose.yaml")
	generated.ComposeFiles, generated.WorkingDir = []string{file}, s.Dir()
	if err := store.WriteFile(file, content, 0o600); err != nil {
		return "", err
	}
	if s.Mode == config.Mount {
		if err := store.WriteFile(placement.GitLink, []byte("gitdir: "+project.PrivateGitDir+"\n"), 0o644); err != nil {
			return "", err
		}
		if _, err := os.Stat(placement.PortDecoy); err != nil && s.NREPLPort != 0 {
			if err := store.WriteFile(placement.PortDecoy, nil, 0o666); err != nil {
				return "", err
			}
		}
	}
	parts := []string{string(content)}
	for _, name := range generated.ServiceNames() {
		var inherited []string
		for variable, value := range generated.Services[name].Environment {
			if value == nil {
				inherited = append(inherited, variable+"="+os.Getenv(variable))
			}
		}
		slices.Sort(inherited)
		parts = append(parts, inherited...)
	}
	return project.Digest(parts...), nil
}

// HostUser returns the user whose files the worktree holds. Windows has no
// such ids, and Docker Desktop maps any user there.
func HostUser() project.User {
	if os.Getuid() < 0 {
		return project.User{UID: 1000, GID: 1000}
	}
	return project.User{UID: os.Getuid(), GID: os.Getgid()}
}
