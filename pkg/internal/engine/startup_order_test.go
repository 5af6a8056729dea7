package engine

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/events"
	"github.com/docker/docker/client"
	"gotest.tools/v3/assert"
)

// warmUp is how long a scripted container takes to reach its outcome, on synctest's clock.
// It is shorter than Startup's own pause, so only an event can end a wait on time.
const warmUp = 300 * time.Millisecond

// outcome is a container's state once it has warmed up.
type outcome = container.State

var (
	runs      = outcome{Running: true}
	healthy   = outcome{Running: true, Health: &container.Health{Status: container.Healthy}}
	unhealthy = outcome{Running: true, Health: &container.Health{Status: container.Unhealthy, FailingStreak: 3}}
	finishes  = outcome{}
	crashes   = outcome{ExitCode: 7}
)

type scriptedService struct {
	outcome outcome
	needs   types.DependsOnConfig
	wasUp   bool
}

func needs(condition string, services ...string) types.DependsOnConfig {
	all := types.DependsOnConfig{}
	for _, name := range services {
		all[name] = types.ServiceDependency{Condition: condition, Required: true}
	}
	return all
}

// startTimes are counted in warm-ups, by service.
type startTimes map[string]float64

// scriptedAPI has one container for each service, with the service's name as its id.
type scriptedAPI struct {
	client.APIClient
	services map[string]scriptedService
	messages chan events.Message
	began    time.Time

	mu      sync.Mutex
	states  map[string]container.State
	started startTimes
}

func (a *scriptedAPI) ContainerStart(_ context.Context, id string, _ container.StartOptions) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, again := a.started[id]; again {
		return errors.New("started twice")
	}
	a.started[id] = float64(time.Since(a.began)) / float64(warmUp)
	state := runs
	if a.services[id].outcome.Health != nil {
		state.Health = &container.Health{Status: container.Starting}
	}
	a.states[id] = state
	time.AfterFunc(warmUp, func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.states[id] = a.services[id].outcome
		a.messages <- events.Message{Actor: events.Actor{ID: id}}
	})
	return nil
}

func (a *scriptedAPI) ContainerInspect(_ context.Context, id string) (container.InspectResponse, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return container.InspectResponse{
		ContainerJSONBase: &container.ContainerJSONBase{ID: id, State: new(a.states[id])},
		Config:            &container.Config{Tty: true},
	}, nil
}

func (a *scriptedAPI) ContainerLogs(_ context.Context, id string, _ container.LogsOptions) (io.ReadCloser, error) {
	return io.NopCloser(strings.NewReader("the last words of " + id)), nil
}

func (a *scriptedAPI) Events(ctx context.Context, _ events.ListOptions) (<-chan events.Message, <-chan error) {
	failures := make(chan error, 1)
	context.AfterFunc(ctx, func() { failures <- ctx.Err() })
	return a.messages, failures
}

func scriptedStartup(t *testing.T, services map[string]scriptedService) (*Startup, *scriptedAPI) {
	api := &scriptedAPI{
		services: services, messages: make(chan events.Message, len(services)), began: time.Now(),
		states: map[string]container.State{}, started: startTimes{},
	}
	p := &types.Project{Services: types.Services{}}
	var containers []Container
	for name, scripted := range services {
		service := types.ServiceConfig{Name: name, DependsOn: scripted.needs}
		if scripted.outcome.Health != nil {
			service.HealthCheck = &types.HealthCheckConfig{}
		}
		if scripted.wasUp {
			api.states[name] = scripted.outcome
		}
		p.Services[name] = service
		containers = append(containers, Container{ID: name, Service: name, Running: scripted.wasUp})
	}
	return (&Engine{api: api}).newStartup(t.Context(), p, containers), api
}

func TestEachServiceStartsTheMomentItsDependenciesAllow(t *testing.T) {
	const (
		isStarted = types.ServiceConditionStarted
		isHealthy = types.ServiceConditionHealthy
		isDone    = types.ServiceConditionCompletedSuccessfully
	)
	type stack = map[string]scriptedService
	app := func(needs types.DependsOnConfig) scriptedService { return scriptedService{outcome: runs, needs: needs} }
	for name, c := range map[string]struct {
		stack   stack
		refused string // by the check before a start
		want    startTimes
		failure string
	}{
		"only what is needed": {stack: stack{"app": app(nil), "other": app(nil)}, want: startTimes{"app": 0}},
		"after a start": {
			stack: stack{"app": app(needs(isStarted, "db")), "db": {outcome: healthy}},
			want:  startTimes{"db": 0, "app": 0},
		},
		"after health checks, which run side by side": {
			stack: stack{"app": app(needs(isHealthy, "db", "cache")), "db": {outcome: healthy}, "cache": {outcome: healthy}},
			want:  startTimes{"db": 0, "cache": 0, "app": 1},
		},
		"after a job that has dependencies": {
			stack: stack{
				"app":     app(needs(isDone, "migrate")),
				"migrate": {outcome: finishes, needs: needs(isHealthy, "db")},
				"db":      {outcome: healthy},
			},
			want: startTimes{"db": 0, "migrate": 1, "app": 2},
		},
		"a shared dependency starts once": {
			stack: stack{
				"app": app(needs(isStarted, "a", "b")),
				"a":   app(needs(isHealthy, "db")), "b": app(needs(isHealthy, "db")),
				"db": {outcome: healthy},
			},
			want: startTimes{"db": 0, "a": 1, "b": 1, "app": 1},
		},
		"what is up is neither checked nor started": {
			stack:   stack{"app": app(needs(isHealthy, "db")), "db": {outcome: healthy, wasUp: true}},
			refused: "db",
			want:    startTimes{"app": 0},
		},
		"a dependency outside the project": {stack: stack{"app": app(needs(isHealthy, "db"))}, want: startTimes{"app": 0}},
		"an optional dependency fails": {
			stack: stack{"app": app(types.DependsOnConfig{"db": {Condition: isHealthy}}), "db": {outcome: unhealthy}},
			want:  startTimes{"db": 0, "app": 1},
		},
		"a required dependency fails": {
			stack:   stack{"app": app(needs(isHealthy, "db")), "db": {outcome: unhealthy}},
			want:    startTimes{"db": 0},
			failure: `service "db" failed its health check`,
		},
		"a job fails": {
			stack:   stack{"app": app(needs(isDone, "migrate")), "migrate": {outcome: crashes}},
			want:    startTimes{"migrate": 0},
			failure: "service \"migrate\" exited with code 7. Its last log lines:\n  the last words of migrate",
		},
		"the check comes after the dependencies": {
			stack:   stack{"app": app(needs(isDone, "migrate")), "migrate": {outcome: finishes}},
			refused: "app",
			want:    startTimes{"migrate": 0},
			failure: "refused app after 300ms",
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				startup, api := scriptedStartup(t, c.stack)
				startup.CheckBeforeStart(func(service types.ServiceConfig) error {
					if service.Name == c.refused {
						return errors.New("refused " + service.Name + " after " + time.Since(api.began).String())
					}
					return nil
				})
				err := startup.Ready(t.Context(), "app")
				if c.failure == "" {
					assert.NilError(t, err)
				} else {
					assert.ErrorContains(t, err, c.failure)
				}
				assert.DeepEqual(t, api.started, c.want)
			})
		})
	}
}

func TestSlowServicesGoFirstAndAreAwaitedLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		startup, api := scriptedStartup(t, map[string]scriptedService{
			"db":     {outcome: healthy},
			"api":    {outcome: healthy, needs: needs(types.ServiceConditionHealthy, "db")},
			"worker": {outcome: runs},
		})
		assert.NilError(t, startup.StartSlowServices(t.Context(), "db", "api", "worker"))
		assert.DeepEqual(t, api.started, startTimes{"db": 0})

		assert.NilError(t, startup.Ready(t.Context(), "db", "api", "worker"))
		assert.DeepEqual(t, api.started, startTimes{"db": 0, "worker": 0, "api": 1})
		assert.Equal(t, time.Since(api.began), 2*warmUp)
	})
}
