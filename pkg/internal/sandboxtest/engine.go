package sandboxtest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/company"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/services"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// Engine stands in for Docker. Its containers are only entries in a list, its volumes are folders,
// and what it is asked to run in a container runs on this machine, in the sandbox's code.
// Set its fields only while no operation is under way.
type Engine struct {
	// ID is its identity.
	ID string
	// Crashing services fail to start.
	Crashing []string
	// HiddenPorts are taken, which shows only when a service starts, as on a remote machine.
	HiddenPorts []int
	// RivalTakesSubnet has another user take the subnet of the next network, just before that is made.
	RivalTakesSubnet bool
	// Blind means that it does not see the host's files.
	Blind bool
	// CompanyProxy is the proxy for its containers.
	CompanyProxy company.Proxy
	// BeforeExec, if set, is called as each exec begins.
	BeforeExec func()

	dir string

	mu         sync.Mutex
	containers []engine.Container
	subnets    map[netip.Prefix]string   // the rival's
	made       int                       // containers so far, for their ids
	layouts    map[string]gitsync.Layout // by project
}

// Endpoint is where every Engine answers.
var Endpoint = engine.Endpoint{Context: "default", Host: "unix:///sandboxtest.sock"}

// VolumeDir returns the folder that is a volume.
func (e *Engine) VolumeDir(name string) string { return filepath.Join(e.dir, name) }

// Layout is workspace.ContainerLayout with this machine's paths.
func (e *Engine) Layout(sandbox state.Record, repo *git.Repo) gitsync.Layout {
	volume := e.VolumeDir(sandbox.RepositoryMount(sandbox.Mode).Source)
	layout := gitsync.Layout{GitDir: filepath.Join(volume, ".git"), WorkTree: volume}
	if sandbox.Mode == config.Mount {
		layout = gitsync.Layout{GitDir: volume, WorkTree: sandbox.Worktree(), SharedWorktree: true, Alternates: repo.ObjectDirs()}
		if _, err := os.Stat(layout.WorkTree); err != nil { // a real helper gets an empty volume
			layout.WorkTree = e.VolumeDir("empty")
			_ = os.MkdirAll(layout.WorkTree, 0o755)
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.layouts[sandbox.Project] = layout
	return layout
}

// Current, EndpointAt and the methods below are those of engine.Pool and engine.Engine.
func (e *Engine) Current() engine.Endpoint          { return Endpoint }
func (e *Engine) EndpointAt(string) engine.Endpoint { return Endpoint }

func (e *Engine) Host() string                             { return Endpoint.Host }
func (e *Engine) Identity(context.Context) (string, error) { return e.ID, nil }
func (e *Engine) BootID(context.Context) string            { return e.ID }
func (e *Engine) HasSubpaths() bool                        { return true }
func (e *Engine) HasStartInterval() bool                   { return true }
func (e *Engine) Cores(context.Context) (int, error)       { return 2, nil }

func (e *Engine) Proxy(context.Context) (company.Proxy, error) { return e.CompanyProxy, nil }

func (e *Engine) Access(context.Context) (engine.Access, error) {
	return engine.HostPlatform().Access(), nil
}

func (e *Engine) Sees(context.Context, string, ...string) (bool, func(), error) {
	return !e.Blind, func() {}, nil
}

func (e *Engine) Subnets(context.Context) (map[netip.Prefix]string, error) { return e.subnets, nil }

// It has every image, and no users, logs or environment.

func (e *Engine) HasImage(context.Context, string) (bool, error)                { return true, nil }
func (e *Engine) HasLost(context.Context, []string) bool                        { return false }
func (e *Engine) HasImageFor(context.Context, string, string) (bool, error)     { return true, nil }
func (e *Engine) EnsureImages(context.Context, *types.Project, ...string) error { return nil }
func (e *Engine) EnsureLayer(context.Context, engine.Layer) (string, error)     { return "layer", nil }
func (e *Engine) LookAhead(context.Context, *types.Project)                     {}
func (e *Engine) Unpause(context.Context, string) error                         { return nil }
func (e *Engine) Runs(context.Context, string, string) (bool, error)            { return false, nil }
func (e *Engine) Environment(context.Context, string) ([]string, error)         { return nil, nil }
func (e *Engine) TimedLog(context.Context, string) (string, error)              { return "", nil }

// It has nothing to measure, and cannot save an install.

func (e *Engine) OurImages(context.Context) ([]engine.Image, error)           { return nil, nil }
func (e *Engine) RemoveImage(context.Context, string) error                   { return nil }
func (e *Engine) MeasureVolumes(context.Context) ([]engine.Volume, error)     { return nil, nil }
func (e *Engine) MeasureContainers(context.Context) (map[string]int64, error) { return nil, nil }
func (e *Engine) HasVolume(context.Context, string) (bool, error)             { return false, nil }
func (e *Engine) RemoveVolume(context.Context, string) error                  { return nil }

func (e *Engine) EnsureInstallVolume(context.Context, string, string) error {
	return errors.New("this engine cannot copy data")
}

func (e *Engine) SettingOf(_ context.Context, containerID string) (setting engine.Setting, _ error) {
	for _, c := range e.find(withID(containerID)) {
		setting.Image = c.ImageID
	}
	return setting, nil
}

func (e *Engine) Pause(context.Context, string, time.Time) error { return nil }
func (e *Engine) Resume(context.Context, string) error           { return nil }

// EnsureVolume fails, since copying data needs a real engine.
func (e *Engine) EnsureVolume(context.Context, string, string, types.VolumeConfig) error {
	return errors.New("this engine cannot copy data")
}

func (e *Engine) Logs(context.Context, string, io.Writer, engine.LogOptions) error { return nil }

func (e *Engine) ImageVolumes(context.Context, *types.Project) (map[string][]string, error) {
	return nil, nil
}

func (e *Engine) ChownFolders(context.Context, string, names.User, []string) error { return nil }
func (e *Engine) AddAccount(context.Context, string, names.User) error             { return nil }

func (e *Engine) WriteVolume(context.Context, string, string, string, []engine.File) error {
	return nil
}

func (e *Engine) ChownVolumes(context.Context, string, string, []string, names.User) error {
	return nil
}

func (e *Engine) ImageUser(context.Context, string) (string, map[string]string, error) {
	return "", nil, nil
}

func (e *Engine) SaveChanges(context.Context, string, string) (bool, error) { return false, nil }

func (e *Engine) RunInHelper(context.Context, string, engine.Helper, engine.Process) error {
	return nil
}

func (e *Engine) RenewVolumes(_ context.Context, project, _ string, volumesByService map[string][]string) (err error) {
	for service, volumes := range volumesByService {
		_ = e.remove(func(c engine.Container) bool { return c.Project == project && c.Service == service })
		for _, name := range volumes {
			err = errors.Join(err, os.RemoveAll(e.VolumeDir(name)))
		}
	}
	return err
}

func (e *Engine) find(keep func(engine.Container) bool) []engine.Container {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(e.containers), func(c engine.Container) bool { return !keep(c) })
}

func (e *Engine) setRunning(running bool, which func(engine.Container) bool) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	for i, c := range e.containers {
		if which(c) {
			e.containers[i].Running, e.containers[i].Ready = running, running
		}
	}
	return nil
}

func (e *Engine) remove(which func(engine.Container) bool) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.containers = slices.DeleteFunc(e.containers, which)
	return nil
}

func (e *Engine) add(c engine.Container) (id string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.made++
	c.ID = fmt.Sprint("container-", e.made)
	e.containers = append(e.containers, c)
	return c.ID
}

func inProject(project string) func(engine.Container) bool {
	return func(c engine.Container) bool { return c.Project == project }
}

func withID(id string) func(engine.Container) bool {
	return func(c engine.Container) bool { return c.ID == id }
}

func (e *Engine) Containers(_ context.Context, project string) ([]engine.Container, error) {
	return e.find(inProject(project)), nil
}

func (e *Engine) LiveContainers(_ context.Context, project string) ([]engine.Container, error) {
	return e.find(func(c engine.Container) bool { return c.Project == project && c.Running }), nil
}

func (e *Engine) Events(context.Context, engine.EventFilter) <-chan engine.ContainerEvent {
	return make(chan engine.ContainerEvent)
}

func (e *Engine) FirstContainers(_ context.Context, project string, _ []string) []engine.Container {
	return e.find(inProject(project))
}

func (e *Engine) AllContainers(context.Context) ([]engine.Container, error) {
	return e.find(func(engine.Container) bool { return true }), nil
}

func (e *Engine) RunningContainers(context.Context) ([]engine.Container, error) {
	return e.find(func(c engine.Container) bool { return c.Running }), nil
}

func (e *Engine) Stop(_ context.Context, id string) error   { return e.setRunning(false, withID(id)) }
func (e *Engine) Kill(ctx context.Context, id string) error { return e.Stop(ctx, id) }
func (e *Engine) Remove(_ context.Context, id string) error { return e.remove(withID(id)) }

func (e *Engine) StopAll(_ context.Context, project string) error {
	return e.setRunning(false, inProject(project))
}

func (e *Engine) KillAll(ctx context.Context, project string) error { return e.StopAll(ctx, project) }

func (e *Engine) Down(_ context.Context, project string) error { return e.remove(inProject(project)) }

func (e *Engine) Destroy(ctx context.Context, project string) error {
	volumes, err := e.Volumes(ctx, project)
	for _, name := range volumes {
		err = errors.Join(err, os.RemoveAll(e.VolumeDir(name)))
	}
	return errors.Join(err, e.Down(ctx, project))
}

func (e *Engine) StartHelper(_ context.Context, project string, _ engine.Helper) (string, error) {
	return e.add(engine.Container{Project: project, OneOff: true, Helper: true, Running: true}), nil
}

func (e *Engine) Volumes(_ context.Context, project string) (volumes []string, err error) {
	entries, err := os.ReadDir(e.dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), project+"_") {
			volumes = append(volumes, entry.Name())
		}
	}
	return volumes, err
}

func (e *Engine) Resources(context.Context) (resources []engine.Resource, err error) {
	entries, err := os.ReadDir(e.dir)
	for _, entry := range entries {
		if project, _, found := strings.Cut(entry.Name(), "_"); found {
			resources = append(resources, engine.Resource{Kind: "volume", Name: entry.Name(), Project: project, Ours: true})
		}
	}
	return resources, err
}

func (e *Engine) CloneVolumes(_ context.Context, clone engine.Clone) (err error) {
	for to, from := range clone.Volumes {
		err = errors.Join(err, os.CopyFS(e.VolumeDir(to), os.DirFS(e.VolumeDir(from))))
	}
	for to, from := range clone.Folders {
		if !to.Bind {
			to.Source = e.VolumeDir(to.Source)
		}
		err = errors.Join(err, os.CopyFS(to.Source, os.DirFS(from)))
	}
	return err
}

// codeOf returns where a running container has the code.
func (e *Engine) codeOf(containerID string) (gitsync.Layout, error) {
	found := e.find(withID(containerID))
	if len(found) == 0 || !found[0].Running {
		return gitsync.Layout{}, fmt.Errorf("container %s is not running", containerID)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.layouts[found[0].Project], nil
}

func (e *Engine) CopyIn(_ context.Context, containerID string, files []engine.File) error {
	layout, err := e.codeOf(containerID)
	if err != nil {
		return err
	}
	for _, file := range files {
		if file.Open == nil { // a folder
			continue
		}
		source, err := file.Open()
		if err != nil {
			return err
		}
		content, err := io.ReadAll(source)
		target := filepath.Join(layout.WorkTree, strings.TrimPrefix(file.Path, names.CodeDir))
		if err := errors.Join(err, source.Close(), store.WriteFile(target, content, fs.FileMode(file.Mode))); err != nil {
			return err
		}
	}
	return nil
}

func (e *Engine) ExecUntilInputEnds(ctx context.Context, containerID string, process engine.Process) error {
	return e.Exec(ctx, containerID, process)
}

func (e *Engine) Exec(_ context.Context, containerID string, process engine.Process) error {
	if e.BeforeExec != nil {
		e.BeforeExec()
	}
	layout, err := e.codeOf(containerID)
	if err != nil {
		return err
	}
	if at := slices.Index(process.Args, names.HomeDir); at >= 0 {
		process.Args[at] = e.VolumeDir(e.find(withID(containerID))[0].Project + "_" + names.HomeVolume)
	}
	cmd := exec.Command(process.Args[0], process.Args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = layout.WorkTree, process.Stdout, process.Stderr
	cmd.Env = append(os.Environ(), "GIT_DIR="+layout.GitDir, "GIT_WORK_TREE="+layout.WorkTree)
	if process.Stdin != nil {
		// Through a pipe of our own, since Run would wait for an input that stays open.
		pipe, err := cmd.StdinPipe()
		if err != nil {
			return err
		}
		go func() {
			_, _ = io.Copy(pipe, process.Stdin)
			_ = pipe.Close()
		}()
	}
	err = cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return &engine.ExitError{Code: exit.ExitCode()}
	}
	return err
}

// Outdated returns the services whose containers Create would replace.
func (e *Engine) Outdated(_ context.Context, p *types.Project) (services []string, err error) {
	for _, c := range e.find(inProject(p.Name)) {
		if c.Running && !c.OneOff && c.ImageID != definitionOf(p.Services[c.Service]) {
			services = append(services, c.Service)
		}
	}
	return services, nil
}

// definitionOf stands in for all that decides whether a container is kept.
func definitionOf(service types.ServiceConfig) string {
	return names.Digest(fmt.Sprint(service.Ports, slices.Sorted(maps.Keys(service.Environment))))
}

// Create keeps the containers that exist, unless their ports or the names of their variables have changed.
func (e *Engine) Create(_ context.Context, p *types.Project) (start.Startup, error) {
	for _, network := range p.Networks {
		for _, pool := range network.Ipam.Config {
			subnet := netip.MustParsePrefix(pool.Subnet)
			if e.RivalTakesSubnet {
				e.RivalTakesSubnet, e.subnets = false, map[netip.Prefix]string{subnet: "rival"}
			}
			if e.subnets[subnet] != "" {
				return nil, errors.New("invalid pool request: Pool overlaps with other one on this address space")
			}
		}
	}
	for _, volume := range p.Volumes {
		if err := os.MkdirAll(e.VolumeDir(volume.Name), 0o755); err != nil {
			return nil, err
		}
	}
	started := &startup{engine: e, project: p}
	for name, service := range p.Services {
		wanted := engine.Container{Project: p.Name, Service: name, ImageID: definitionOf(service)}
		for _, port := range service.Ports {
			published, _ := strconv.Atoi(port.Published)
			wanted.Ports = append(wanted.Ports, published)
		}
		if present := started.Container(name); present.ID == "" || present.ImageID != wanted.ImageID {
			_ = e.remove(withID(present.ID))
			e.add(wanted)
		}
	}
	return started, nil
}

type startup struct {
	engine  *Engine
	project *types.Project
	check   func(types.ServiceConfig) error
}

func (s *startup) Container(service string) engine.Container {
	c, _ := services.Find(s.engine.find(inProject(s.project.Name)), service)
	return c
}

func (s *startup) CheckBeforeStart(check func(types.ServiceConfig) error) { s.check = check }
func (s *startup) StartSlowServices(context.Context, ...string) error     { return nil }
func (s *startup) Close()                                                 {}

func (s *startup) Listening(ctx context.Context, service string, _ []string) error {
	return s.Ready(ctx, service)
}

func (s *startup) Ready(_ context.Context, services ...string) error {
	for _, name := range services {
		c := s.Container(name)
		if err := s.check(s.project.Services[name]); err != nil {
			return err
		}
		if slices.Contains(s.engine.Crashing, name) {
			return &engine.ServiceError{Service: name, Cause: "exited with code 1"}
		}
		for _, port := range c.Ports {
			if slices.Contains(s.engine.HiddenPorts, port) {
				return fmt.Errorf("service %q did not start: bind 127.0.0.1:%d: address already in use", name, port)
			}
		}
		_ = s.engine.setRunning(true, withID(c.ID))
	}
	return nil
}
