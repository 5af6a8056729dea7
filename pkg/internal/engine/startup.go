package engine

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/docker/cli/cli/streams"
	"github.com/docker/compose/v2/pkg/api"
	"github.com/docker/docker/api/types/container"
	"golang.org/x/sync/errgroup"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// Startup is a project whose containers exist. It starts each the moment that
// the engine's events show its dependencies to be ready, where Compose would
// poll twice a second.
type Startup struct {
	engine     *Engine
	project    *types.Project
	containers map[string][]Container
	changes    *stateChanges
	start      map[string]func() error
	check      func(types.ServiceConfig) error
	cancel     context.CancelFunc
}

// Create has Compose bring the project's networks, volumes and containers in
// line with its definition, and starts nothing.
func (e *Engine) Create(ctx context.Context, p *types.Project) (*Startup, error) {
	return e.create(ctx, p, api.CreateOptions{RemoveOrphans: true, Recreate: api.RecreateDiverged})
}

// CreatePart is Create for a project.Part. Unless changed is set, it keeps the containers that exist.
func (e *Engine) CreatePart(ctx context.Context, p *types.Project, changed bool) (*Startup, error) {
	options := api.CreateOptions{IgnoreOrphans: true, Recreate: api.RecreateNever}
	if changed {
		options.Recreate = api.RecreateDiverged
	}
	return e.create(ctx, p, options)
}

func (e *Engine) create(ctx context.Context, p *types.Project, options api.CreateOptions) (*Startup, error) {
	defer e.events.Step("Creating containers")()
	p, err := labelled(p.WithoutUnnecessaryResources())
	if err != nil {
		return nil, err
	}
	if err := e.unmaskProxy(ctx, p); err != nil {
		return nil, err
	}
	if err := e.ensureGlobalVolumes(ctx, p); err != nil {
		return nil, err
	}
	options.Inherit, options.QuietPull = true, true
	// Compose may pull or build here, for a service that asks for that, and must then see the new one.
	service := e.quietCompose()
	if !hasPullPolicy(p) {
		service = composeWith(withClient{e.cli, e.api}, streams.NewOut(io.Discard))
	}
	if err := withParallelLimit(service, p).Create(ctx, p, options); err != nil {
		return nil, fmt.Errorf("create containers: %w", err)
	}
	e.imagesChanged()
	containers, err := e.Containers(ctx, p.Name)
	if err != nil {
		return nil, err
	}
	return e.newStartup(ctx, p, containers), nil
}

// hasPullPolicy reports whether any service wants a new image even if the engine has one.
func hasPullPolicy(p *types.Project) bool {
	return slices.ContainsFunc(p.ServiceNames(), func(name string) bool {
		return !slices.Contains([]string{"", types.PullPolicyNever, types.PullPolicyMissing, types.PullPolicyIfNotPresent}, p.Services[name].PullPolicy)
	})
}

func (e *Engine) newStartup(ctx context.Context, p *types.Project, containers []Container) *Startup {
	ctx, cancel := context.WithCancel(ctx)
	s := &Startup{
		engine:     e,
		project:    p,
		containers: map[string][]Container{},
		changes:    e.watchStates(ctx, p.Name),
		start:      map[string]func() error{},
		cancel:     cancel,
	}
	for _, c := range containers {
		if !c.OneOff {
			s.containers[c.Service] = append(s.containers[c.Service], c)
		}
	}
	for name, service := range p.Services {
		s.start[name] = sync.OnceValue(func() error { return s.startService(ctx, service) })
	}
	return s
}

// CheckBeforeStart has check called just before each service is started. Its error prevents that start.
// Call it before anything is started.
func (s *Startup) CheckBeforeStart(check func(types.ServiceConfig) error) { s.check = check }

// Close ends all waiting.
func (s *Startup) Close() { s.cancel() }

// Container returns the first container of a service.
func (s *Startup) Container(service string) Container { return s.containers[service][0] }

// Ready starts services and all that they depend on, and returns when they are
// ready. The first failure is a *ServiceError, and ends the Startup.
func (s *Startup) Ready(ctx context.Context, services ...string) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, name := range services {
		group.Go(func() error {
			if err := s.startOnce(ctx, name); err != nil {
				return err
			}
			defer s.engine.events.Step("Waiting for %s", name)()
			return s.await(ctx, name, conditionReady)
		})
	}
	return group.Wait()
}

// StartSlowServices starts those of services that have a health check and depend on nothing. The engine
// starts containers partly in turn, so the others are best started while these become healthy.
func (s *Startup) StartSlowServices(ctx context.Context, services ...string) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, name := range services {
		service := s.project.Services[name]
		if len(service.DependsOn) == 0 && service.HealthCheck != nil && !service.HealthCheck.Disable {
			group.Go(func() error { return s.startOnce(ctx, name) })
		}
	}
	return group.Wait()
}

// Listening is Ready for one of our own services, and then runs await in it, which returns once it listens.
func (s *Startup) Listening(ctx context.Context, service string, await []string) error {
	if err := s.Ready(ctx, service); err != nil {
		return err
	}
	if err := s.engine.Exec(ctx, s.Container(service).ID, Process{Args: await}); err != nil {
		return cmp.Or(s.Ready(ctx, service), fmt.Errorf("service %q did not begin to listen (%s); see its logs", service, err.Error()))
	}
	return nil
}

// startOnce starts a service, or waits for the start that is under way. When ctx ends it
// only stops waiting, since others may still need that start.
func (s *Startup) startOnce(ctx context.Context, name string) error {
	result := make(chan error, 1)
	go func() { result <- s.start[name]() }()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Startup) startService(ctx context.Context, service types.ServiceConfig) error {
	group, waiting := errgroup.WithContext(ctx)
	for name, dependency := range service.DependsOn {
		if s.start[name] == nil {
			continue
		}
		group.Go(func() error {
			err := s.startOnce(waiting, name)
			if err == nil {
				err = s.await(waiting, name, dependency.Condition)
			}
			if !dependency.Required {
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if s.check != nil && slices.ContainsFunc(s.containers[service.Name], func(c Container) bool { return !c.Running }) {
		if err := s.check(service); err != nil {
			return err
		}
	}
	err := s.startContainers(ctx, service)
	// A container can join only the network of one that runs. If that one has crashed, its logs say more.
	leader, follows := strings.CutPrefix(service.NetworkMode, types.ServicePrefix)
	for tries := 0; err != nil && follows && tries < maxRestarts; tries++ {
		if err := s.await(ctx, leader, conditionRunning); err != nil {
			return err
		}
		err = s.startContainers(ctx, service)
	}
	if err != nil {
		return fmt.Errorf("service %q did not start: %w", service.Name, err)
	}
	return nil
}

func (s *Startup) startContainers(ctx context.Context, service types.ServiceConfig) error {
	if len(service.Secrets)+len(service.Configs)+len(service.PostStart) > 0 {
		// Compose copies these in, and runs the hooks, as part of its own start.
		alone := onlyServices(s.project, []string{service.Name})
		return s.engine.quietCompose().Start(ctx, s.project.Name, api.StartOptions{Project: alone})
	}
	for _, c := range s.containers[service.Name] {
		if !c.Running {
			if err := s.engine.api.ContainerStart(ctx, c.ID, container.StartOptions{}); err != nil {
				return err
			}
		}
	}
	return nil
}

// conditionReady is met by a service that is healthy, or running without a
// health check, or finished with code 0.
const conditionReady = "ready"

// conditionRunning is conditionReady without the health check.
const conditionRunning = "running"

// maxRestarts is how often a service may crash, as some do until their database
// is up, before its start counts as failed.
const maxRestarts = 6

// ServiceError is a service that did not become ready.
type ServiceError struct {
	Service string
	Cause   string
	Logs    string
}

func (e *ServiceError) Error() string {
	if strings.TrimSpace(e.Logs) == "" {
		return fmt.Sprintf("service %q %s, and logged nothing", e.Service, e.Cause)
	}
	return fmt.Sprintf("service %q %s. Its last log lines:\n%s", e.Service, e.Cause, text.Indent(e.Logs))
}

func (s *Startup) await(ctx context.Context, service, condition string) error {
	if condition == types.ServiceConditionStarted {
		return nil
	}
	for _, c := range s.containers[service] {
		for {
			changed := s.changes.next(c.ID)
			inspected, err := s.engine.api.ContainerInspect(ctx, c.ID)
			if err != nil {
				return err
			}
			met, cause := judge(inspected.State, inspected.RestartCount, condition)
			if cause != "" {
				return &ServiceError{Service: service, Cause: cause, Logs: s.engine.lastLines(ctx, inspected)}
			} else if met {
				break
			}
			select {
			case <-changed:
			case <-time.After(2 * time.Second): // in case the event stream has stalled without an error
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return nil
}

// isReady is for a running container. It asks the engine again only about an unhealthy one.
func (e *Engine) isReady(ctx context.Context, summary container.Summary) bool {
	if !strings.Contains(summary.Status, "(unhealthy)") {
		return !strings.Contains(summary.Status, "(health: starting)")
	}
	inspected, err := e.api.ContainerInspect(ctx, summary.ID)
	if err != nil {
		return false
	}
	met, _ := judge(inspected.State, inspected.RestartCount, conditionReady)
	return met
}

// judge reports whether a container meets condition, or else why it never will.
func judge(state *container.State, restarts int, condition string) (met bool, cause string) {
	// Podman before 5.8 gives an empty status for a health check that is turned off.
	isChecked := state.Health != nil && state.Health.Status != "" && state.Health.Status != container.NoHealthcheck
	switch {
	case state.Restarting && restarts < maxRestarts:
		return false, ""
	case state.OOMKilled && !state.Running:
		return false, "ran out of memory"
	case state.Restarting, !state.Running && state.ExitCode != 0:
		return false, fmt.Sprintf("exited with code %d", state.ExitCode)
	case !state.Running && condition != types.ServiceConditionCompletedSuccessfully && isChecked:
		return false, "exited before it was healthy"
	case !state.Running:
		return true, ""
	case condition == types.ServiceConditionCompletedSuccessfully:
		return false, ""
	case !isChecked, condition == conditionRunning:
		return true, ""
	case state.Health.Status == container.Unhealthy && state.Health.FailingStreak == 0:
		// No check has failed: a pause leaves this status until the next one.
		return len(state.Health.Log) > 0 && state.Health.Log[len(state.Health.Log)-1].ExitCode == 0, ""
	case state.Health.Status == container.Unhealthy:
		return false, "failed its health check"
	}
	return state.Health.Status == container.Healthy, ""
}

var busyPort = regexp.MustCompile(`did not start: .*127\.0\.0\.1:(\d+).*` +
	`(already allocated|already in use|forbidden by its access permissions|Only one usage of each socket address)`)

// BusyPort returns the port that kept a service from starting. The engine
// reports this in prose only.
func BusyPort(err error) (port int, busy bool) {
	if err == nil {
		return 0, false
	}
	match := busyPort.FindStringSubmatch(err.Error())
	if match == nil {
		return 0, false
	}
	port, err = strconv.Atoi(match[1])
	return port, err == nil
}

// IsSubnetTaken reports whether a network could not be made because another has its addresses. The engine says that in prose only.
func IsSubnetTaken(err error) bool {
	return err != nil && strings.Contains(err.Error(), "Pool overlaps with other one")
}
