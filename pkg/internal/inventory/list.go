// Package inventory answers questions about sandboxes, and changes none.
package inventory

import (
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/alloc"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/services"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/worktree"
)

// Engine is what listing needs.
type Engine interface {
	services.EngineIdentity
	AllContainers(ctx context.Context) ([]engine.Container, error)
	Containers(ctx context.Context, project string) ([]engine.Container, error)
	Events(ctx context.Context, filter engine.EventFilter) <-chan engine.ContainerEvent
	FirstContainers(ctx context.Context, project string, services []string) []engine.Container
	RunningContainers(ctx context.Context) ([]engine.Container, error)
	Resources(ctx context.Context) ([]engine.Resource, error)
}

// Lister describes the sandboxes of one repository, or of all.
type Lister struct {
	States        *state.Store // its Repo may be nil for questions about all repositories
	Host          *worktree.Host
	Layout        func(state.Record, *git.Repo) gitsync.Layout // see workspace.Linker
	Claims        *alloc.Registry
	Stacks        services.Stacks
	CurrentEngine func() engine.Endpoint
	Connect       func(context.Context, engine.Endpoint) (Engine, error)
	Events        event.Reporter
}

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

	// These are of the agent that most needs the user, or else of the last one. They are empty if there has been none.
	Agent       string
	AgentState  activity.State
	LastMessage string
	Cost        float64
	PullRequest string

	// URLs are where a browser finds the services.
	URLs []string
}

// Details is a sandbox as inspect shows it.
type Details struct {
	Info
	Services []ServiceInfo
	Saved    []gitsync.Saved
	Standing
}

// ServiceInfo is one container of a service.
type ServiceInfo struct {
	Name      string
	Container string
	Status    string
}

func newInfo(repo *git.Repo, record state.Record, containers []engine.Container) Info {
	info := Info{
		ID: record.ID, Branch: record.Branch, Project: record.Project, State: "partial", Mode: record.Mode,
		Worktree: record.Worktree(), NREPLPort: record.NREPLPort, Ports: record.StartedPorts(), URLs: record.URLs(), Base: record.Base,
		Repository: repo.Root, Engine: record.Engine.Host, PullRequest: text.Printable(record.PullRequest),
	}
	if agent, found := activity.Foremost(activity.In(repo.CommonDir).OfExisting(record.ID)); found {
		info.Agent, info.AgentState, info.LastMessage, info.Cost = agent.Agent, agent.State, agent.LastMessage, agent.Cost
	}
	switch {
	case record.Repairable():
		info.State, info.Problem = "damaged", record.ProblemText()
	case record.Problem != nil:
		info.State, info.Problem = "unknown", record.ProblemText()
	case !slices.ContainsFunc(containers, func(c engine.Container) bool { return c.Running && !c.Helper }):
		info.State = "stopped"
	case services.AllReady(containers, record.Services, record.Jobs):
		info.State = "running"
	}
	return info
}

// Inspect describes a sandbox, with its containers, its saved work and how its work stands.
func (l *Lister) Inspect(ctx context.Context, record state.Record) (Details, error) {
	containers, err := l.Stacks.Of(record).Containers(ctx)
	if err != nil {
		return Details{}, err
	}
	details := Details{Info: newInfo(l.States.Repo, record, containers), Services: []ServiceInfo{}}
	for _, name := range record.Services {
		for _, c := range containers {
			if c.Service == name && !c.OneOff {
				details.Services = append(details.Services, ServiceInfo{Name: name, Container: c.ID, Status: c.Status})
			}
		}
	}
	if details.Standing, err = l.standing(ctx, record, containers); err != nil {
		return Details{}, err
	}
	details.Saved, err = gitsync.Archive{Repo: l.States.Repo, ID: record.ID}.List(ctx)
	return details, err
}

// List describes the sandboxes of the repository or, if allRepos is set, of every
// one that is known.
func (l *Lister) List(ctx context.Context, allRepos bool) ([]Info, error) {
	roots, err := l.repositories(ctx, allRepos)
	if err != nil {
		return nil, err
	}
	var records []state.Record
	var repos []*git.Repo // of each record
	for _, commonDir := range slices.Sorted(maps.Keys(roots)) {
		repo := l.repositoryAt(ctx, roots[commonDir], commonDir)
		own, err := l.States.In(repo).All(ctx)
		if err != nil && repo == l.States.Repo {
			return nil, err
		}
		records, repos = append(records, own...), append(repos, slices.Repeat([]*git.Repo{repo}, len(own))...)
	}
	views, err := l.viewEngines(ctx, records)
	if err != nil {
		return nil, err
	}
	var infos []Info
	for i, record := range records {
		infos = append(infos, l.describe(ctx, views[record.Engine.Host], repos[i], record))
	}
	return infos, nil
}

// repositories maps git common dirs to their main checkouts.
func (l *Lister) repositories(ctx context.Context, all bool) (map[string]string, error) {
	roots := map[string]string{}
	if all {
		byEngine, err := l.Claims.Claims(ctx)
		if err != nil {
			return nil, err
		}
		for _, claims := range byEngine {
			for _, claim := range claims {
				roots[claim.CommonDir] = claim.Root
			}
		}
	}
	if repo := l.States.Repo; repo != nil {
		roots[repo.CommonDir] = repo.Root
	}
	return roots, nil
}

// repositoryAt gives only the paths of another repository that git cannot open.
func (l *Lister) repositoryAt(ctx context.Context, root, commonDir string) *git.Repo {
	if repo := l.States.Repo; repo != nil && repo.CommonDir == commonDir {
		return repo
	}
	if repo, err := git.Open(ctx, root); err == nil && repo.CommonDir == commonDir {
		return repo
	}
	return &git.Repo{Root: root, GitDir: commonDir, CommonDir: commonDir}
}

// engineView is what one engine has said.
type engineView struct {
	engine    Engine
	err       error
	byProject map[string][]engine.Container
	identity  string // asked for only when a sandbox has no container
}

// viewEngines returns the views by engine address. It fails only if the current engine does not answer.
func (l *Lister) viewEngines(ctx context.Context, records []state.Record) (map[string]*engineView, error) {
	views := map[string]*engineView{}
	records = slices.DeleteFunc(slices.Clone(records), func(record state.Record) bool { return record.Problem != nil })
	for _, record := range records {
		host := record.Engine.Host
		if views[host] != nil {
			continue
		}
		view := &engineView{byProject: map[string][]engine.Container{}}
		if view.engine, view.err = l.Connect(ctx, record.Engine); view.err == nil && record.Engine.Remote() {
			view.err = view.askOnce(ctx)
		} else if view.err == nil {
			view.err = view.askForEach(ctx, slices.DeleteFunc(slices.Clone(records), func(r state.Record) bool { return r.Engine.Host != host }))
		}
		if view.err != nil && host == l.CurrentEngine().Host {
			return nil, view.err
		}
		if view.err != nil {
			l.Events.For(record.ID).Warn("%v", view.err)
		}
		views[host] = view
	}
	return views, nil
}

// askOnce is for an engine that is far away, where each request takes long.
func (v *engineView) askOnce(ctx context.Context) error {
	containers, err := v.engine.AllContainers(ctx)
	for _, c := range containers {
		v.byProject[c.Project] = append(v.byProject[c.Project], c)
	}
	return err
}

// askForEach has the engine list the containers only of a sandbox that is not plainly running.
func (v *engineView) askForEach(ctx context.Context, records []state.Record) error {
	found := make([][]engine.Container, len(records))
	var asking errgroup.Group
	asking.SetLimit(4)
	for i, record := range records {
		asking.Go(func() (err error) {
			found[i] = v.engine.FirstContainers(ctx, record.Project, record.Services)
			if !services.AnyRunning(found[i]) || !services.AllReady(found[i], record.Services, record.Jobs) {
				found[i], err = v.engine.Containers(ctx, record.Project)
			}
			return err
		})
	}
	err := asking.Wait()
	for i, record := range records {
		v.byProject[record.Project] = found[i]
	}
	return err
}

// describe takes no view for a record that has a problem.
func (l *Lister) describe(ctx context.Context, view *engineView, repo *git.Repo, record state.Record) Info {
	events := l.Events.For(record.ID)
	if record.Problem != nil {
		events.Warn("sandbox %q: %s", record.Branch, record.ProblemText())
		return newInfo(repo, record, nil)
	}
	containers := view.byProject[record.Project]
	problem := view.err
	if problem == nil && len(containers) == 0 {
		problem = view.checkSameEngine(ctx, record)
		if problem != nil {
			events.Warn("%v", problem)
		}
	}
	info := newInfo(repo, record, containers)
	if problem != nil {
		info.State, info.Problem = "unknown", problem.Error()
	}
	return info
}

// checkSameEngine saves a request for each stopped sandbox whose engine is plainly the same.
func (v *engineView) checkSameEngine(ctx context.Context, record state.Record) (err error) {
	if v.identity == "" {
		v.identity, err = v.engine.Identity(ctx)
	}
	if err != nil || record.WasMadeOn(v.identity, v.engine.Host()) {
		return err
	}
	return services.CheckSameEngine(ctx, v.engine, record)
}
