package sandbox

import (
	"context"
	"maps"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
)

// Info is a sandbox as list shows it. Its fields are a promise to users' scripts.
type Info struct {
	ID         string
	Branch     string
	Project    string
	State      string // running, partial or stopped; unknown if its engine is out of reach
	Mode       config.Mode
	Worktree   string
	NREPLPort  int
	Ports      []project.Port
	Base       string
	Repository string
	Engine     string
}

// Details is a sandbox as inspect shows it.
type Details struct {
	Info
	Services []ServiceInfo
	Saved    []gitsync.Saved
}

// ServiceInfo is one container of a service.
type ServiceInfo struct {
	Name      string
	Container string
	Status    string
}

func (s State) info(root string, containers []engine.Container) Info {
	state := "partial"
	if !slices.ContainsFunc(containers, func(c engine.Container) bool { return c.Running }) {
		state = "stopped"
	} else if s.allReady(containers, s.Jobs) {
		state = "running"
	}
	return Info{
		ID: s.ID, Branch: s.Branch, Project: s.Project, State: state, Mode: s.Mode, Worktree: s.worktreeIn(root),
		NREPLPort: s.NREPLPort, Ports: s.Ports, Base: s.Base, Repository: root, Engine: s.Engine.Host,
	}
}

// Inspect describes the sandbox, with its containers and its saved work.
func (s *Sandbox) Inspect(ctx context.Context) (Details, error) {
	_, containers, err := s.containers(ctx)
	if err != nil {
		return Details{}, err
	}
	details := Details{Info: s.info(s.Repo.Root, containers), Services: []ServiceInfo{}}
	for _, name := range s.Services {
		for _, c := range containers {
			if c.Service == name && !c.OneOff {
				details.Services = append(details.Services, ServiceInfo{Name: name, Container: c.ID, Status: c.Status})
			}
		}
	}
	details.Saved, err = s.archive().List(ctx)
	return details, err
}

// List describes the sandboxes of the repository or, if allRepos is set, of every
// one that is known. It asks each engine once. Repo may be nil with allRepos.
func (m *Manager) List(ctx context.Context, allRepos bool) ([]Info, error) {
	roots, err := m.repositories(allRepos)
	if err != nil {
		return nil, err
	}
	byEngine := map[string]map[string][]engine.Container{}
	var infos []Info
	for _, commonDir := range slices.Sorted(maps.Keys(roots)) {
		states, err := readStates(commonDir, "")
		if err != nil {
			return nil, err
		}
		for _, state := range states {
			byProject, asked := byEngine[state.Engine.Host]
			if !asked {
				if byProject, err = m.containersByProject(ctx, state.Engine); err != nil && state.Engine.Host == m.Engines.Current().Host {
					return nil, err
				} else if err != nil {
					m.Console.Warn("%v", err)
				}
				byEngine[state.Engine.Host] = byProject
			}
			info := state.info(roots[commonDir], byProject[state.Project])
			if byProject == nil {
				info.State = "unknown"
			}
			infos = append(infos, info)
		}
	}
	return infos, nil
}

// repositories maps git common dirs to their main checkouts.
func (m *Manager) repositories(all bool) (map[string]string, error) {
	roots := map[string]string{}
	if all {
		known, err := readRegistry()
		if err != nil {
			return nil, err
		}
		for _, claims := range known {
			for _, claim := range claims {
				roots[claim.CommonDir] = claim.Root
			}
		}
	}
	if m.Repo != nil {
		roots[m.Repo.CommonDir] = m.Repo.Root
	}
	return roots, nil
}

func (m *Manager) containersByProject(ctx context.Context, endpoint engine.Endpoint) (map[string][]engine.Container, error) {
	e, err := m.Engines.Connect(ctx, endpoint)
	if err != nil {
		return nil, err
	}
	containers, err := e.AllContainers(ctx)
	if err != nil {
		return nil, err
	}
	byProject := map[string][]engine.Container{}
	for _, c := range containers {
		byProject[c.Project] = append(byProject[c.Project], c)
	}
	return byProject, nil
}
