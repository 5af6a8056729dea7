package sandbox

import (
	"context"
	"maps"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// Info is a sandbox as list shows it. Its fields are a promise to users' scripts.
type Info struct {
	ID         string
	Branch     string
	Project    string
	State      string // running, partial or stopped; damaged if its record is; else unknown
	Mode       config.Mode
	Worktree   string
	NREPLPort  int
	Ports      []names.Port
	Base       string
	Repository string
	Engine     string
	Problem    string `json:",omitempty"` // why the state is damaged or unknown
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
	if !anyRunning(containers) {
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
	roots, err := m.repositories(ctx, allRepos)
	if err != nil {
		return nil, err
	}
	lister := &lister{Manager: m, engines: map[string]*engineView{}}
	var infos []Info
	for _, commonDir := range slices.Sorted(maps.Keys(roots)) {
		repo := m.repositoryAt(ctx, roots[commonDir], commonDir)
		states, err := withRenames(ctx, repo, readStates(ctx, repo))
		if err != nil && repo == m.Repo {
			return nil, err
		}
		for _, state := range states {
			info, err := lister.describe(ctx, repo, state)
			if err != nil {
				return nil, err
			}
			infos = append(infos, info)
		}
	}
	return infos, nil
}

// repositoryAt gives only the paths of another repository that git cannot open.
func (m *Manager) repositoryAt(ctx context.Context, root, commonDir string) *git.Repo {
	if m.Repo != nil && m.Repo.CommonDir == commonDir {
		return m.Repo
	}
	if repo, err := git.Open(ctx, root); err == nil && repo.CommonDir == commonDir {
		return repo
	}
	return &git.Repo{Root: root, GitDir: commonDir, CommonDir: commonDir}
}

// lister remembers what each engine has said.
type lister struct {
	*Manager
	engines map[string]*engineView
}

type engineView struct {
	err       error
	byProject map[string][]engine.Container
	identity  string // asked for only when a sandbox has no container
}

func (l *lister) describe(ctx context.Context, repo *git.Repo, state State) (Info, error) {
	info := state.info(repo.Root, nil)
	if state.Problem != nil {
		info.State, info.Problem = "unknown", state.ProblemText()
		if state.Repairable() {
			info.State = "damaged"
		}
		l.Events.Warn("sandbox %q: %s", state.Branch, info.Problem)
		return info, nil
	}
	view := l.engines[state.Engine.Host]
	if view == nil {
		view = &engineView{}
		l.engines[state.Engine.Host] = view
		view.byProject, view.err = l.containersByProject(ctx, state.Engine)
		if view.err != nil && state.Engine.Host == l.Engines.Current().Host {
			return Info{}, view.err
		} else if view.err != nil {
			l.Events.Warn("%v", view.err)
		}
	}
	if containers := view.byProject[state.Project]; len(containers) > 0 {
		return state.info(repo.Root, containers), nil
	}
	problem := view.err
	if problem == nil {
		if problem = l.checkSameEngine(ctx, view, repo, state); problem != nil {
			l.Events.Warn("%v", problem)
		}
	}
	if problem != nil {
		info.State, info.Problem = "unknown", problem.Error()
	}
	return info, nil
}

// checkSameEngine saves a request for each stopped sandbox whose engine is plainly the same.
func (l *lister) checkSameEngine(ctx context.Context, view *engineView, repo *git.Repo, state State) error {
	e, err := l.Engines.Connect(ctx, state.Engine)
	if err == nil && view.identity == "" {
		view.identity, err = e.Identity(ctx)
	}
	if err != nil || state.wasMadeOn(view.identity, e.Host()) {
		return err
	}
	return state.checkSameEngine(ctx, e, stateDir(repo.CommonDir, state.ID))
}

// repositories maps git common dirs to their main checkouts.
func (m *Manager) repositories(ctx context.Context, all bool) (map[string]string, error) {
	roots := map[string]string{}
	if all {
		known, err := m.readRegistry(ctx)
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
