package engine

import (
	"errors"
	"testing"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/docker/docker/api/types/container"
	"gotest.tools/v3/assert"
)

func TestJudge(t *testing.T) {
	const completed = types.ServiceConditionCompletedSuccessfully
	checked := func(status string) container.State {
		return container.State{Running: true, Health: &container.Health{Status: status}}
	}
	unhealthy := func(failures, lastCode int) container.State {
		state := checked(container.Unhealthy)
		state.Health.FailingStreak, state.Health.Log = failures, []*container.HealthcheckResult{{ExitCode: lastCode}}
		return state
	}
	quit := container.State{Health: &container.Health{Status: container.Unhealthy}}
	crashing := container.State{Running: true, Restarting: true, ExitCode: 2}
	for name, c := range map[string]struct {
		state     container.State
		restarts  int
		condition string
		met       bool
		cause     string
	}{
		"running without a check": {state: container.State{Running: true}, condition: conditionReady, met: true},
		"check turned off":        {state: checked(""), condition: conditionReady, met: true},
		"check of status none":    {state: checked(container.NoHealthcheck), condition: conditionReady, met: true},
		"starting":                {state: checked(container.Starting), condition: conditionReady},
		"healthy":                 {state: checked(container.Healthy), condition: types.ServiceConditionHealthy, met: true},
		"unhealthy":               {state: unhealthy(3, 1), condition: conditionReady, cause: "failed its health check"},
		"paused when healthy":     {state: unhealthy(0, 0), condition: conditionReady, met: true},
		"paused when starting":    {state: unhealthy(0, 1), condition: conditionReady},
		"crashed":                 {state: container.State{ExitCode: 7}, condition: conditionReady, cause: "exited with code 7"},
		"out of memory":           {state: container.State{OOMKilled: true, ExitCode: 137}, condition: conditionReady, cause: "ran out of memory"},
		"may restart":             {state: crashing, restarts: maxRestarts - 1, condition: conditionReady},
		"restarts too often":      {state: crashing, restarts: maxRestarts, condition: conditionReady, cause: "exited with code 2"},
		"quit before its check":   {state: quit, condition: conditionReady, cause: "exited before it was healthy"},
		"job under way":           {state: checked(container.Healthy), condition: completed},
		"job done":                {condition: completed, met: true},
		"job failed":              {state: container.State{ExitCode: 1}, condition: completed, cause: "exited with code 1"},
	} {
		t.Run(name, func(t *testing.T) {
			met, cause := judge(&c.state, c.restarts, c.condition)
			assert.Equal(t, met, c.met)
			assert.Equal(t, cause, c.cause)
		})
	}
}

func TestBusyPortOnDockerDesktopForWindows(t *testing.T) {
	port, busy := BusyPort(errors.New(`service "web" did not start: Error response from daemon: Ports are not available: ` +
		`exposing port TCP 127.0.0.1:20417 -> 0.0.0.0:0: listen tcp 127.0.0.1:20417: bind: ` +
		`Only one usage of each socket address (protocol/network address/port) is normally permitted.`))
	assert.Assert(t, busy)
	assert.Equal(t, port, 20417)
}
